package cel

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/manifest"
)

// The sets of strings that newer functions test for, as patterns that any release compiles.
// language_test.go holds each to the library's own answer.

const (
	octet       = `(25[0-5]|(2[0-4]|1\d|[1-9])?\d)`
	ipv4Address = `(` + octet + `\.){3}` + octet
	hexGroup    = `[\da-fA-F]{1,4}`
	hexGroups   = `(` + hexGroup + `(:` + hexGroup + `)*)?`
	// ipv6Address lets :: stand among any number of groups; ipv6Refused counts them.
	ipv6Address = `((` + hexGroup + `:){7}` + hexGroup + `|` + hexGroups + `::` + hexGroups +
		`|((` + hexGroup + `:){6}|` + hexGroups + `::(` + hexGroup + `:)*)` + ipv4Address + `)`
	// ipv6Refused is too many groups, and an IPv4-mapped address in each spelling.
	ipv6Refused = `.(.*:){8}[^/]|.(.*:){7}.*\.|^([0:]*:[fF]{4}:(\w+:\w+|\d+\.[\d.]+)(/|$)|(0+:){5}[fF]{4}:)`
)

func address(v4Suffix, v6Suffix string) condition {
	return anyOf(matching(`^`+ipv4Address+v4Suffix+`$`), allOf(matching(`^`+ipv6Address+v6Suffix+`$`), negate(matching(ipv6Refused))))
}

// ofFamily keeps, of the two families of an address, the one that has a colon, or that has none. It leaves any other condition alone.
func ofFamily(c, colon condition) condition {
	switch {
	case c.kind != anyKind || len(c.parts) != 2 || !strings.HasPrefix(c.parts[0].value.Text(), "^"+ipv4Address):
		return c
	case colon.kind == notKind:
		return c.parts[0]
	}
	return c.parts[1]
}

// parsedBy returns the strings that a function such as ip() takes, by the name of the function that tests for them.
func parsedBy(test string) (condition, bool) {
	switch test {
	case "isIP":
		return address("", ""), true
	case "isCIDR":
		return address(`/(3[0-2]|[12]?\d)`, `/(12[0-8]|(1[01]|[1-9])?\d)`), true
	case "isQuantity":
		return allOf(
			matching(`^[+-]?\d*\.?\d*([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d+)?$`),
			// With no digit it counts as zero, but for the suffixes that take the parser's slow path.
			negate(matching(`^([+-]?\.?([PE]i|[eE]-0*[1-9]\d{1,8}))?$`)),
			negate(matching(`[eE]\+?0*`+above(math.MaxInt64)+`$`)),
			negate(matching(`[eE]-0*`+above(math.MaxInt64+1)+`$`)),
		), true
	case "isSemver":
		const number = `(0|[1-9]\d*)`
		return allOf(matching(`^(`+number+`\.){2}`+number+semverLabels+`$`), semverFits()), true
	}
	return condition{}, false
}

const (
	semverLabel  = `(0|[1-9]\d*|\d*[a-zA-Z-][\da-zA-Z-]*)`
	semverLabels = `(-` + semverLabel + `(\.` + semverLabel + `)*)?(\+[\da-zA-Z-]+(\.[\da-zA-Z-]+)*)?`
)

// looseSemver is what isSemver(text, true) takes.
func looseSemver() condition {
	return allOf(matching(`^v?\d+(\.\d+(\.\d*`+semverLabels+`)?)?$`), negate(matching(`\.$`)), semverFits())
}

// semverFits holds each number of a version, but for those of its build, to 64 bits.
func semverFits() condition {
	large := above(math.MaxUint64)
	return allOf(negate(matching(`^[^+-]*`+large)), negate(matching(`^[^+-]*-([^+]*\.)?`+large+`([.+]|$)`)))
}

// above matches the numbers greater than n.
func above(n uint64) string {
	digits := strconv.FormatUint(n, 10)
	// greater matches the rest of a number of as many digits, from one digit on.
	greater := ""
	for at := len(digits) - 1; at >= 0; at-- {
		var choices []string
		if digit := digits[at]; digit < '9' {
			choices = append(choices, strings.TrimSuffix(fmt.Sprintf(`[%c-9]\d{%d}`, digit+1, len(digits)-1-at), `\d{0}`))
		}
		if greater != "" {
			choices = append(choices, digits[at:at+1]+greater)
		}
		if greater = strings.Join(choices, "|"); len(choices) > 1 {
			greater = "(" + greater + ")"
		}
	}
	return strings.Replace(fmt.Sprintf(`([1-9]\d{%d,}|%s)`, len(digits), greater), "|)", ")", 1)
}

// addressClass returns the addresses of a class, among the strings that are an address or a CIDR.
func addressClass(method string) (condition, bool) {
	const (
		unspecified = `[0:.]+(/|$)`
		loopback    = `127\.|[0:]*:(0*1|0\.0\.0\.1)(/|$)`
		linkLocal   = `169\.254\.|[fF][eE][89abAB]\w:`
		multicast   = `2(2[4-9]|3\d)\.|[fF]{2}\w\w:`
	)
	starting := func(choices ...string) condition { return matching(`^(` + strings.Join(choices, "|") + `)`) }
	switch method {
	case "isUnspecified":
		return matching("^" + unspecified), true
	case "isLoopback":
		return starting(loopback), true
	case "isLinkLocalUnicast":
		return starting(linkLocal), true
	case "isLinkLocalMulticast":
		return starting(`224\.0\.0\.|[fF]{2}\w2:`), true
	case "isGlobalUnicast":
		return negate(starting(unspecified, loopback, linkLocal, multicast, `(255\.){3}255`)), true
	}
	return condition{}, false
}

// canonicalAddress is RFC 5952's spelling, among the strings that are an address: lower case, no
// leading zero, and :: for the first of the longest runs of two or more zeros.
func canonicalAddress() condition {
	groups := func(count int) condition { return matching(fmt.Sprintf(`^:*(\w+:+){%d}\w+:*$`, count-1)) }
	return negate(anyOf(
		matching(`[A-F]|:.*\.|(^|:)0\w|\b0::|::0\b`),
		allOf(matching(`\b0:0\b`), negate(matching(`::`))),
		groups(7),
		allOf(groups(6), matching(`\b0:0\b.*::|\b0:0:0\b`)),
		allOf(groups(5), matching(`\b0:0:0\b.*::|\b0:0:0:0\b`)),
	))
}

// quantityOfSign returns the quantities of a sign, among the strings that are one.
func quantityOfSign(sign int64) condition {
	return matching([]string{`^-[0.]*[1-9]`, `^[+-]?[0.]*($|[a-zA-Z])`, `^\+?[0.]*[1-9]`}[sign+1])
}

// namedFormat returns the strings that a format of the format library takes.
func namedFormat(name string) (condition, bool) {
	const (
		qualified = `[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?`
		leapYear  = `(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)`
		date      = `(\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|` + leapYear + `-02-29)`
		hex       = `[\da-fA-F]`
		base64    = `[A-Za-z0-9+/]`
		// A prefix may end in a dash. The library then puts one letter in the place of its last two bytes.
		anyThenDash = `[\x00-\x7f]-$`
	)
	label := func(first string) condition { return matching(`^` + first + `([-a-z0-9]{0,61}[a-z0-9])?$`) }
	labelPrefix := func(first string) condition {
		return anyOf(label(first), matching(`^(`+first+`[-a-z0-9]{0,61})?`+anyThenDash))
	}
	subdomain := allOf(limit("maxLength", regular.DNSSubdomain.MaxLength), matching(regular.DNSSubdomain.Pattern))
	format, known := map[string]condition{
		"dns1123Label":       label(`[a-z0-9]`),
		"dns1035Label":       label(`[a-z]`),
		"dns1123Subdomain":   subdomain,
		"dns1123LabelPrefix": labelPrefix(`[a-z0-9]`),
		"dns1035LabelPrefix": labelPrefix(`[a-z]`),
		"dns1123SubdomainPrefix": anyOf(subdomain,
			allOf(limit("maxLength", regular.DNSSubdomain.MaxLength+1), matching(`^(`+regular.Label+`\.)*([a-z0-9][-a-z0-9]*)?`+anyThenDash))),
		"qualifiedName": allOf(matching(`^(`+regular.Label+`(\.`+regular.Label+`)*/)?`+qualified+`$`), negate(matching(`^[^/]{254}`))),
		"labelValue":    matching(`^(` + qualified + `)?$`),
		"uri":           uri(),
		"uuid":          matching(`^` + hex + `{8}(-?` + hex + `{4}){3}-?` + hex + `{12}$`),
		"byte":          matching(`^(` + base64 + `{4})*` + base64 + `{2}(==|` + base64 + `=|` + base64 + `{2})$`),
		"date":          matching(`^` + date + `$`),
		// The library reads nothing after a second T.
		"datetime": matching(`^` + date + `[tT]([01]\d|2[0-3])(:[0-5]\d){2}([^tT\n]\d+)?([zZ]|[+-]\d\d:\d\d)([tT]|$)`),
	}[name]
	return format, known
}

// uri is one test under three names: format: uri, isURL() and format.uri().
func uri() condition { return keyword("format", manifest.NewString("uri")) }

// among leaves out what the field's own pattern and length have settled.
func (c condition) among(field shape) condition {
	if field.schema == nil || field.schema.ValueValidation == nil {
		return c
	}
	own := field.schema.ValueValidation
	query := regular.Query{Match: []string{own.Pattern}, MaxLength: *cmp.Or(own.MaxLength, new(int64(math.MaxInt64)))}
	return c.replace(func(leaf condition) condition {
		switch {
		case leaf.name == "maxLength" && query.MaxLength <= *bound(leaf.value):
			return holds(true)
		case leaf.name == "pattern" && (own.Pattern != "" || own.MaxLength != nil):
			both := query
			both.Match = []string{own.Pattern, leaf.value.Value}
			if _, outcome := regular.Find(both); outcome == regular.None {
				return holds(false)
			}
		}
		return leaf
	})
}

// code spells a condition on a string as CEL that every release has.
func (c condition) code(text code) code {
	parts := make([]code, len(c.parts))
	for at, part := range c.parts {
		parts[at] = part.code(text)
	}
	switch {
	case len(parts) == 0 && c.kind != keywordKind:
		// It still reads the string, and so fails where that is absent.
		return compare(call("size", text), map[bool]string{true: ">=", false: "<"}[c.is(true)], word("0"))
	case c.kind == allKind:
		return and(parts...)
	case c.kind == anyKind:
		return or(parts...)
	case c.kind == notKind:
		return not(parts[0])
	case c.name == "maxLength":
		return compare(call("size", text), "<=", word(c.value.Value))
	case c.name == "format":
		return call("isURL", text)
	case strings.Contains(c.value.Value, `\`):
		return text.method("matches", word("r'"+c.value.Value+"'"))
	}
	return text.method("matches", quoted(c.value.Value))
}
