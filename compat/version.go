// Package compat knows the Kubernetes releases, and is the only package that knows their numbers.
//
// A Version is a minor release, and a Target is a range of them. A Feature is something that a CRD can use, and
// one table gives the Outcome of each feature on each release. Other packages ask that table, and compare no versions:
//
//	target, _, _ := compat.ParseTarget("1.24..")
//	target.Support(compat.V1).Lacks(compat.CEL) // true, since 1.24 drops CEL rules
package compat

import (
	"fmt"
	"regexp"
	"strconv"
)

// Version is a Kubernetes minor: 25 is 1.25.
type Version int

// The releases that the table covers.
const (
	Oldest Version = 11
	Newest Version = 38
)

// Linked is the release of the k8s.io modules in go.mod, whose code judges CRDs and objects, and runs as the embedded server.
// It lags behind Newest until controller-tools and controller-runtime have moved on. The table says where the two differ.
const Linked Version = 37

func (v Version) String() string { return "1." + strconv.Itoa(int(v)) }

var (
	// Providers add their own suffixes: v1.29.4-eks-1a2b, v1.28.3+k3s1.
	releasePattern   = regexp.MustCompile(`^v?(\d{1,4})\.(\d{1,4})(?:\.(?:\d+|x)(?:[-+][0-9A-Za-z.+_-]*)?|-[A-Za-z][0-9A-Za-z.+_-]*)?$`)
	openShiftPattern = regexp.MustCompile(`^openshift-v?(\d{1,4})\.(\d{1,4})(?:\.\d+)?$`)
)

// ParseVersion reads one release: 1.25, v1.29.4-eks-1a2b or openshift-3.11.
// The result may lie outside Oldest and Newest.
func ParseVersion(text string) (Version, error) {
	if match := openShiftPattern.FindStringSubmatch(text); match != nil {
		major, minor := numbers(match)
		return openShift(major, minor)
	}
	match := releasePattern.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%q is not a Kubernetes version; write 1.25, v1.29.4 or openshift-4.12", text)
	}
	major, minor := numbers(match)
	if major != 1 {
		return 0, fmt.Errorf("%q is not a Kubernetes version: those start with \"1.\"", text)
	}
	return Version(minor), nil
}

// numbers cannot fail: the patterns admit four digits at most.
func numbers(match []string) (major, minor int) {
	major, _ = strconv.Atoi(match[1])
	minor, _ = strconv.Atoi(match[2])
	return major, minor
}
