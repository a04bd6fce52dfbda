package compat

import (
	"fmt"
	"slices"
	"strings"
)

// What a failure says, by its cause.
const (
	signOfCost  = "exceeds budget"
	signOfCrash = "the server crashed"
	signOfPanic = "panic"
	signOfJoin  = "interface conversion"
	// A null is not equal to itself there, so the schema that versions share differs from each of theirs.
	signOfEnum   = "per-version schemas may not all be set to identical values"
	signOfPruned = "was pruned"
)

// unrowedPatches are early faults that no row holds: the table refuses their whole minor, or has no such feature.
var unrowedPatches = []EarlyPatch{
	{Minor: 20, Fixed: 12, How: nullInEnum, sign: signOfEnum},
	{Minor: 21, Fixed: 6, How: nullInEnum, sign: signOfEnum},
	{Minor: 28, Fixed: 13, How: untypedRule, sign: signOfPanic},
	{Minor: 29, Fixed: 8, How: untypedRule, sign: signOfPanic},
	{Minor: 30, Fixed: 4, How: untypedRule, sign: signOfPanic},
	{Minor: 32, Fixed: 4, How: "containsCIDR() compiles, and then refuses good objects", sign: "containsCIDR("},
}

const (
	nullInEnum  = "null in an enum is refused"
	untypedRule = "a rule on a schema that has no CEL type can make the request panic"
)

// EarlyPatchFault explains a failure that a patch release, such as 1.25.0, is known for. It returns "" for any other.
func EarlyPatchFault(release, said string) string {
	var minor Version
	var number int
	if _, err := fmt.Sscanf(strings.TrimPrefix(release, "v"), "1.%d.%d", &minor, &number); err != nil {
		return ""
	}
	patches := slices.Clone(unrowedPatches)
	for _, r := range table {
		patches = append(patches, r.earlyPatches...)
	}
	var faults []string
	sound := LastPatches()[minor]
	for _, patch := range patches {
		if patch.Minor == minor && number < patch.Fixed && strings.Contains(said, patch.sign) {
			faults, sound = append(faults, fmt.Sprintf("before %s.%d, %s", minor, patch.Fixed, patch.How)), max(sound, patch.Fixed)
		}
	}
	if len(faults) == 0 {
		return ""
	}
	return fmt.Sprintf("This patch release may be the cause: %s. Try `--server %s.%d`.", strings.Join(faults, "; "), minor, sound)
}
