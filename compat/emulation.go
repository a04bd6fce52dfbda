package compat

import "slices"

// Emulating returns the target of a cluster that runs the release t and acts as another.
// emulation and minCompatibility are those of its /version, and 0 where it names none.
func (t Target) Emulating(emulation, minCompatibility Version) Target {
	binary := t.From
	if emulation >= Oldest {
		t = Only(min(emulation, binary))
	}
	// A library is open to new rules once each release that the cluster may go back to has it.
	if libraries := min(minCompatibility+1, binary); minCompatibility >= firstCEL && libraries != t.From {
		t.libraries = libraries
	}
	return t
}

// CELLibraries returns the release whose CEL libraries the target has in place of its own, or 0.
func (t Target) CELLibraries() Version { return t.libraries }

// IsCELLibrary reports whether a server opens the feature by its minimum compatibility version.
// The others of CEL come with its code. No server can go back to before the first of these.
func (f Feature) IsCELLibrary() bool {
	return slices.Contains([]Feature{CELNamedFormats, CELAuthorizerSelectors, CELReservedWords, CELTwoVariables, CELSemver, CELListExtensions, CELIncludes}, f)
}
