package keywords

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/crdpatch/crdpatch/internal/cel/compile"
	"github.com/crdpatch/crdpatch/internal/cel/syntax/code"
	"github.com/crdpatch/crdpatch/internal/regular"
	"github.com/crdpatch/crdpatch/manifest"
)

// The sets of strings that newer functions test for, as patterns that any release compiles.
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

func address(v4Suffix, v6Suffix string) Condition {
	return anyOf(Matching(`^`+ipv4Address+v4Suffix+`$`), allOf(Matching(`^`+ipv6Address+v6Suffix+`$`), Negate(Matching(ipv6Refused))))
}

// OfFamily keeps, of the two families of an address, the one that has a colon, or that has none. It leaves any other condition alone.
func OfFamily(c, colon Condition) Condition {
	switch {
	case c.kind != anyKind || len(c.parts) != 2 || !strings.HasPrefix(c.parts[0].value.Text(), "^"+ipv4Address):
		return c
	case colon.kind == notKind:
		return c.parts[0]
	}
	return c.parts[1]
}

// parsedBy returns the strings that a function such as ip() takes, by the name of the function that tests for them.
func parsedBy(test string) (Condition, bool) {
	switch test {
	case "isIP":
		return address("", ""), true
	case "isCIDR":
		return address(`/(3[0-2]|[12]?\d)`, `/(12[0-8]|(1[01]|[1-9])?\d)`), true
	case "isQuantity":
		return allOf(
			Matching(`^[+-]?\d*\.?\d*([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d+)?$`),
			// With no digit it counts as zero, but for the suffixes that take the parser's slow path.
			Negate(Matching(`^([+-]?\.?([PE]i|[eE]-0*[1-9]\d{1,8}))?$`)),
			Negate(Matching(`[eE]\+?0*`+above(math.MaxInt64)+`$`)),
			Negate(Matching(`[eE]-0*`+above(math.MaxInt64+1)+`$`)),
		), true
	case "isSemver":
		const number = `(0|[1-9]\d*)`
		return allOf(Matching(`^(`+number+`\.){2}`+number+semverLabels+`$`), semverFits()), true
	}
	return Condition{}, false
}

const (
	semverLabel  = `(0|[1-9]\d*|\d*[a-zA-Z-][\da-zA-Z-]*)`
	semverLabels = `(-` + semverLabel + `(\.` + semverLabel + `)*)?(\+[\da-zA-Z-]+(\.[\da-zA-Z-]+)*)?`
)

// looseSemver is what isSemver(text, true) takes.
func looseSemver() Condition {
	return allOf(Matching(`^v?\d+(\.\d+(\.\d*`+semverLabels+`)?)?$`), Negate(Matching(`\.$`)), semverFits())
}

// semverFits holds each number of a version, but for those of its build, to 64 bits.
func semverFits() Condition {
	large := above(math.MaxUint64)
	return allOf(Negate(Matching(`^[^+-]*`+large)), Negate(Matching(`^[^+-]*-([^+]*\.)?`+large+`([.+]|$)`)))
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
		greater = strings.Join(choices, "|")
		if len(choices) > 1 {
			greater = "(" + greater + ")"
		}
	}
	return strings.Replace(fmt.Sprintf(`([1-9]\d{%d,}|%s)`, len(digits), greater), "|)", ")", 1)
}

// addressClass returns the addresses of a class, among the strings that are an address or a CIDR.
func addressClass(method string) (Condition, bool) {
	const (
		unspecified = `[0:.]+(/|$)`
		loopback    = `127\.|[0:]*:(0*1|0\.0\.0\.1)(/|$)`
		linkLocal   = `169\.254\.|[fF][eE][89abAB]\w:`
		multicast   = `2(2[4-9]|3\d)\.|[fF]{2}\w\w:`
	)
	starting := func(choices ...string) Condition { return Matching(`^(` + strings.Join(choices, "|") + `)`) }
	switch method {
	case "isUnspecified":
		return Matching("^" + unspecified), true
	case "isLoopback":
		return starting(loopback), true
	case "isLinkLocalUnicast":
		return starting(linkLocal), true
	case "isLinkLocalMulticast":
		return starting(`224\.0\.0\.|[fF]{2}\w2:`), true
	case "isGlobalUnicast":
		return Negate(starting(unspecified, loopback, linkLocal, multicast, `(255\.){3}255`)), true
	}
	return Condition{}, false
}

// canonicalAddress is RFC 5952's spelling, among the strings that are an address: lower case, no
// leading zero, and :: for the first of the longest runs of two or more zeros.
func canonicalAddress() Condition {
	groups := func(count int) Condition { return Matching(fmt.Sprintf(`^:*(\w+:+){%d}\w+:*$`, count-1)) }
	return Negate(anyOf(
		Matching(`[A-F]|:.*\.|(^|:)0\w|\b0::|::0\b`),
		allOf(Matching(`\b0:0\b`), Negate(Matching(`::`))),
		groups(7),
		allOf(groups(6), Matching(`\b0:0\b.*::|\b0:0:0\b`)),
		allOf(groups(5), Matching(`\b0:0:0\b.*::|\b0:0:0:0\b`)),
	))
}

// QuantityOfSign returns the quantities of a sign, among the strings that are one.
func QuantityOfSign(sign int64) Condition {
	return Matching([]string{`^-[0.]*[1-9]`, `^[+-]?[0.]*($|[a-zA-Z])`, `^\+?[0.]*[1-9]`}[sign+1])
}

// namedFormat returns the strings that a format of the format library takes.
func namedFormat(name string) (Condition, bool) {
	const (
		qualified = `[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?`
		leapYear  = `(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)`
		date      = `(\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|` + leapYear + `-02-29)`
		hex       = `[\da-fA-F]`
		// A prefix may end in a dash. The library then puts one letter in the place of its last two bytes.
		anyThenDash = `[\x00-\x7f]-$`
	)
	label := func(first string) Condition { return Matching(`^` + first + `([-a-z0-9]{0,61}[a-z0-9])?$`) }
	labelPrefix := func(first string) Condition {
		return anyOf(label(first), Matching(`^(`+first+`[-a-z0-9]{0,61})?`+anyThenDash))
	}
	subdomain := allOf(limit("maxLength", regular.DNSSubdomain.MaxLength), Matching(regular.DNSSubdomain.Pattern))
	format, known := map[string]Condition{
		"dns1123Label":       label(`[a-z0-9]`),
		"dns1035Label":       label(`[a-z]`),
		"dns1123Subdomain":   subdomain,
		"dns1123LabelPrefix": labelPrefix(`[a-z0-9]`),
		"dns1035LabelPrefix": labelPrefix(`[a-z]`),
		"dns1123SubdomainPrefix": anyOf(subdomain,
			allOf(limit("maxLength", regular.DNSSubdomain.MaxLength+1), Matching(`^(`+regular.Label+`\.)*([a-z0-9][-a-z0-9]*)?`+anyThenDash))),
		"qualifiedName": allOf(Matching(`^(`+regular.Label+`(\.`+regular.Label+`)*/)?`+qualified+`$`), Negate(Matching(`^[^/]{254}`))),
		"labelValue":    Matching(`^(` + qualified + `)?$`),
		"uri":           uri(),
		"uuid":          Matching(`^` + hex + `{8}(-?` + hex + `{4}){3}-?` + hex + `{12}$`),
		"byte":          Matching(Base64),
		"date":          Matching(`^` + date + `$`),
		// The library reads nothing after a second T.
		"datetime": Matching(`^` + date + `[tT]([01]\d|2[0-3])(:[0-5]\d){2}([^tT\n]\d+)?([zZ]|[+-]\d\d:\d\d)([tT]|$)`),
	}[name]
	return format, known
}

// uri is one test under three names: format: uri, isURL() and format.uri().
func uri() Condition { return keyword("format", manifest.NewString("uri")) }

// among leaves out what the field's own pattern and length have settled.
func (c Condition) among(field compile.SchemaType) Condition {
	if field.Schema == nil || field.Schema.ValueValidation == nil {
		return c
	}
	own := field.Schema.ValueValidation
	query := regular.Query{Match: []string{own.Pattern}, MaxLength: *cmp.Or(own.MaxLength, new(int64(math.MaxInt64)))}
	return c.replace(func(leaf Condition) Condition {
		switch {
		case leaf.name == "maxLength" && query.MaxLength <= *compile.WholeNumber(leaf.value):
			return Holds(true)
		case leaf.name == "pattern" && (own.Pattern != "" || own.MaxLength != nil):
			both := query
			both.Match = []string{own.Pattern, leaf.value.Value}
			if _, outcome := regular.Find(both); outcome == regular.None {
				return Holds(false)
			}
		}
		return leaf
	})
}

// Code spells a condition on a string as CEL that every release has.
func (c Condition) Code(text code.Code) code.Code {
	parts := make([]code.Code, len(c.parts))
	for at, part := range c.parts {
		parts[at] = part.Code(text)
	}
	switch {
	case len(parts) == 0 && c.kind != keywordKind:
		// It still reads the string, and so fails where that is absent.
		return code.Compare(code.Call("size", text), map[bool]string{true: ">=", false: "<"}[c.is(true)], code.Word("0"))
	case c.kind == allKind:
		return code.And(parts...)
	case c.kind == anyKind:
		return code.Or(parts...)
	case c.kind == notKind:
		return code.Not(parts[0])
	case c.name == "maxLength":
		return code.Compare(code.Call("size", text), "<=", code.Word(c.value.Value))
	case c.name == "format":
		return code.Call("isURL", text)
	case strings.Contains(c.value.Value, `\`):
		return text.Method("matches", code.Word("r'"+c.value.Value+"'"))
	}
	return text.Method("matches", code.Quoted(c.value.Value))
}

// Without a digit before it, the exponent of a quantity decides whether the parser takes its slow path, which refuses
// the string. The parser keeps 32 bits of the exponent, and no pattern can tell what those of a long one are.
const hugeExponent = `^[+-]?\.?[eE][+-]?0*[1-9]\d{9}`

// takesExponent is the test that isQuantity() adds to its patterns, for a string that may match hugeExponent.
func takesExponent(text code.Code) code.Code {
	exponent := code.Call("int", text.Method("find", code.Word(`r'[+-]?\d+$'`)))
	const fromNano = "(%s %% 4294967296 + 4294967305) %% 4294967296 < 2147483657" // as an int32, it is at least -9
	return code.Or(Negate(Matching(hugeExponent)).Code(text), code.Code{Text: fmt.Sprintf(fromNano, exponent.Text), Binding: code.Relation})
}

// Base64 is the pattern of the strings that format: byte takes.
const Base64 = `^([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/]=|[A-Za-z0-9+/]{2})$`
