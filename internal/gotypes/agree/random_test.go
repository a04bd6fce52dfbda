//go:build integration

package agree_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// holder is a random struct, with one field of interest somewhere inside it, and objects to try on it.
// It knows nothing of the checks: its values are a fixed list for each Go type.
type holder struct {
	name, source string
	// values are JSON for the holder. Those of declared hold a value that the Go type declares.
	values, declared []string
}

type leaf struct {
	goType  string
	markers []string
	values  string
}

const (
	integers = `0 1 5 -1 127 128 -129 255 256 40000 2147483647 2147483648 -2147483649 4294967295 4294967296 9007199254740991`
	times    = `"2024-01-31T10:00:00Z" "2024-01-31T10:00:00.25Z" "2024-01-31T10:00:00.000001+01:00" "2024-01-31T10:00:00,123456Z" "2024-01-31t10:00:00Z" ` +
		`"2024-01-31T10:00:00z" "2024-01-31T10:00:00+24:60" "2024-01-31T10:00:00.000000+99:00" "2024-01-31T10:00:00x5Z" "2024-01-31T10:00:00Zt" "2024-02-30T10:00:00Z"`
)

var leaves = func() []leaf {
	all := []leaf{
		{"bool", []string{"// +kubebuilder:default=true", "// +kubebuilder:default=false"}, `true false`},
		{"string", []string{"// +kubebuilder:default=abc", "// v:MinLength=1", "// v:Enum=abc;x", "// v:Pattern=~^[a-z]*$~"}, `"" "abc" "x"`},
		{"[]byte", nil, `"" "YQ==" "YQ" "a-b_" ["x"]`},
		{"metav1.Duration", []string{`// +kubebuilder:default="5m"`, "// v:Type=string\n// v:Pattern=~^([0-9]+(s|m|h))+$~", "// v:Type=string\n// v:Pattern=~^[0-9]{1,3}[smh]$~", "// v:Type=string\n// v:Format=duration"},
			`"0" "0s" "5m" "100m" "1h0m0s" "-1.5h" ".5s" "1μs" "2d" "" "10" "2562047h" "2562048h" "2562047h2562047h" "153722868m"`},
		{"metav1.Time", nil, times},
		{"metav1.MicroTime", nil, times},
		{"resource.Quantity", []string{`// +kubebuilder:default="1"`}, `0 3 "0" "1" "0.1" "2048Ki" "1e3" "1E" "1Ei" "+.5k" "1e2.0" "1e.5" "1e99999999999999999999" "1Gb"`},
		{"intstr.IntOrString", []string{"// +kubebuilder:default=1"}, `0 7 "" "50%" 2147483647 2147483648 -2147483649`},
		{"ENUM", []string{"// +kubebuilder:default=A"}, `"A" "B" "C" ""`},
	}
	for _, integer := range strings.Fields("int8 int16 int32 int32 int64 uint8 uint32 uint64") {
		all = append(all, leaf{integer, []string{"// +kubebuilder:default=5", "// v:Minimum=1", "// v:Minimum=0\n// v:Maximum=100", "// v:Maximum=300", "// v:MultipleOf=5"}, integers})
	}
	return all
}()

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func wrapped(format string, values []string) (all []string) {
	for _, value := range values {
		all = append(all, fmt.Sprintf(format, value))
	}
	return all
}

// field returns the line of a field, with a random tag and random markers beside the given ones.
func field(random *rand.Rand, name, goType, markers string) string {
	presence := pick(random, "", "", "// +optional", "// +optional", "// +required")
	rule := pick(random, "", "", "", "", strings.TrimSpace(immutable))
	nullable := pick(random, "", "", "", "", "", "// +nullable")
	lines := strings.FieldsFunc(strings.Join([]string{markers, presence, rule, nullable}, "\n"), func(r rune) bool { return r == '\n' })
	tag := strings.ToLower(name) + pick(random, "", ",omitempty", ",omitempty", ",omitzero")
	return strings.Join(append(lines, fmt.Sprintf(`%s %s ~json:"%s"~`, name, goType, tag)), "\n")
}

func newHolder(random *rand.Rand, number int) holder {
	h, own := holder{name: fmt.Sprint("F", number)}, pick(random, leaves...)
	goType, values, markers := own.goType, strings.Fields(own.values), pick(random, append(own.markers, "", "")...)
	if goType == "ENUM" {
		goType = h.name + "Enum"
		h.source = fmt.Sprintf("// v:Enum=%s\ntype %s string\n\nconst %[2]sA, %[2]sB %[2]s = \"A\", \"B\"\n\n", pick(random, "A", "A;B", "A;B;C"), goType)
		h.declared = []string{`"A"`, `"B"`}
	} else if goType == "uint64" && !strings.Contains(markers, "Maximum") {
		h.declared = []string{"18446744073709551615"}
	}
	wrap := func(format string, more ...string) {
		values, h.declared = append(wrapped(format, values), more...), wrapped(format, h.declared)
	}
	switch random.IntN(7) {
	case 0, 1:
		goType = "*" + goType
	case 2:
		// To Go, a list of uint8 is a string.
		if goType != "uint8" {
			goType, markers = "[]"+goType, "// v:MaxItems=4"+pick(random, "", "\n// v:MinItems=1")
			wrap("[%s]", "[]")
		}
	case 3:
		goType, markers = "map[string]"+goType, "// v:MaxProperties=4"
		wrap(`{"k":%s}`, "{}")
	}
	if goType == "uint64" && strings.Contains(markers, "MultipleOf") {
		markers = ""
	}
	line := field(random, "V", goType, markers)
	wrap(`{"v":%s}`, `{"v":null}`, "{}")
	if shape := random.IntN(6); shape < 3 {
		h.source += fmt.Sprintf("type %sInner struct {\n%s\n}\n\n", h.name, line)
		switch shape {
		case 0:
			line = h.name + `Inner ~json:",inline"~`
		case 1:
			line = field(random, "In", pick(random, "", "", "*")+h.name+"Inner", "")
		default:
			line = field(random, "In", h.name+"Inner", pick(random, "", "", "// v:Schemaless\n// v:Type=object\n// +kubebuilder:pruning:PreserveUnknownFields"))
		}
		if shape > 0 {
			wrap(`{"in":%s}`, `{"in":null}`, `{"in":{"v":[7]}}`, "{}")
		}
		if strings.Contains(line, "Schemaless") {
			h.declared = nil
		}
	}
	h.source += fmt.Sprintf("%stype %s struct {\n%s\n}\n\n", pick(random, "", "", "", "", immutable, "// v:MinProperties=1\n"), h.name, line)
	h.values = values
	return h
}
