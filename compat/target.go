package compat

import (
	"fmt"
	"strings"
)

// Target is a range of releases that one manifest must work on.
// The zero value is no target: nothing is lowered.
type Target struct {
	From, To Version
	// Open is set when the range runs on to the newest release, as in 1.25..
	Open bool
	// libraries is the release whose CEL libraries a cluster opens to new rules, where that is not its own.
	libraries Version
}

// Only returns the target of one release.
func Only(v Version) Target { return Target{From: v, To: v} }

// All returns the target of every known release.
func All() Target { return Target{From: Oldest, To: Newest, Open: true} }

// ParseTarget reads 1.11, 1.11..1.21 or 1.25.., with either end in any form that
// ParseVersion takes. A release newer than the table counts as the newest, with a warning.
func ParseTarget(text string) (target Target, warning string, err error) {
	first, last, isRange := strings.Cut(strings.TrimSpace(text), "..")
	if first == "" && isRange {
		return Target{}, "", fmt.Errorf("target %q has no first version; the oldest known is %s", text, Oldest)
	}
	if target.From, err = ParseVersion(first); err != nil {
		return Target{}, "", fmt.Errorf("target: %w", err)
	}
	target.To = target.From
	target.Open = isRange && last == ""
	if isRange && !target.Open {
		if target.To, err = ParseVersion(last); err != nil {
			return Target{}, "", fmt.Errorf("target: %w", err)
		}
	}
	switch {
	case target.From < Oldest:
		return Target{}, "", fmt.Errorf("target %q starts before %s, the oldest Kubernetes that crdpatch knows", text, Oldest)
	case target.To < target.From:
		return Target{}, "", fmt.Errorf("target %q ends before it starts", text)
	case target.To > Newest:
		warning = fmt.Sprintf("Kubernetes %s is newer than this crdpatch knows; it is treated as %s", target.To, Newest)
	}
	target.From, target.To = min(target.From, Newest), min(target.To, Newest)
	if target.Open {
		target.To = Newest
	}
	return target, warning, nil
}

// IsZero reports whether there is no target.
func (t Target) IsZero() bool { return t == Target{} }

// Contains reports whether the release lies in the target.
func (t Target) Contains(v Version) bool { return t.From <= v && (v <= t.To || t.Open) }

// Versions returns each release of the target, oldest first.
func (t Target) Versions() []Version {
	var versions []Version
	for v := max(t.From, Oldest); v <= t.To; v++ {
		versions = append(versions, v)
	}
	return versions
}

// String spells the target as ParseTarget reads it.
func (t Target) String() string { return t.spell("..", "..") }

// Name spells the target for a folder or file: 1.11, 1.11-1.15 or 1.16+.
func (t Target) Name() string { return t.spell("-", "+") }

func (t Target) spell(through, onward string) string {
	switch {
	case t.IsZero():
		return ""
	case t.Open:
		return t.From.String() + onward
	case t.From == t.To:
		return t.From.String()
	}
	return t.From.String() + through + t.To.String()
}

// CutAt splits the target so that a part starts at v. It stays whole where v is not inside it.
func (t Target) CutAt(v Version) []Target {
	if v <= t.From || v > t.To {
		return []Target{t}
	}
	return []Target{{From: t.From, To: v - 1}, {From: v, To: t.To, Open: t.Open}}
}

// Manifests splits the target where no one CRD apiVersion is served on all of it.
func (t Target) Manifests() []Target {
	if t.IsZero() || t.Serves(V1) || t.Serves(V1beta1) {
		return []Target{t}
	}
	return t.CutAt(firstV1)
}

// Spell names releases, given oldest first, as ranges: "1.16..1.17, 1.20".
func Spell(versions []Version) string {
	var ranges []string
	for at := 0; at < len(versions); at++ {
		run := Only(versions[at])
		for at+1 < len(versions) && versions[at+1] == run.To+1 {
			at++
			run.To++
		}
		ranges = append(ranges, run.String())
	}
	return strings.Join(ranges, ", ")
}
