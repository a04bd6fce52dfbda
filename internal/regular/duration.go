package regular

// GoDuration matches only strings that time.ParseDuration takes. It bounds the digits and the parts, so that none overflows.
const GoDuration = `^[-+]?(0|([0-9]{1,5}([.][0-9]+)?h|[0-9]{1,7}([.][0-9]+)?(ns|us|µs|ms|s|m)){1,6})$`

// GoDurationSyntax matches each string that time.ParseDuration takes, and those that it refuses only for an overflow.
// It is for a test that may refuse no good value.
const GoDurationSyntax = `^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|[uµμ]s|ms|s|m|h))+)$`
