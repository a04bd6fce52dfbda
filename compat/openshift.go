package compat

import "fmt"

// openShift5 is the Kubernetes of OpenShift 5.0.
const openShift5 Version = 36

func openShift(major, minor int) (Version, error) {
	switch {
	case major == 3 && minor <= 11:
		return Version(minor), nil
	case major == 4 && (minor == 1 || minor == 2):
		return Version(minor + 12), nil
	case major == 4 && minor >= 3: // 4.3 skipped Kubernetes 1.15
		return Version(minor + 13), nil
	case major == 5:
		return openShift5 + Version(minor), nil
	}
	return 0, fmt.Errorf("openshift-%d.%d is not a known release; name its Kubernetes version", major, minor)
}

// OpenShift returns the first and the last release of OpenShift, from 4.1 on, whose Kubernetes
// lies in the target. Both are "" where there is none.
//
// 4.23 and 5.0 have the same Kubernetes. Where a user has named a release of 4.x, in4 is its Kubernetes,
// and the answer stays in 4.x as far as that or 4.23. With an in4 of 0 it turns to 5.0 as soon as it can.
func (t Target) OpenShift(in4 Version) (first, last string) {
	for _, v := range t.Versions() {
		switch {
		case v >= openShift5 && (in4 == 0 || v > max(in4, openShift5)):
			last = fmt.Sprintf("5.%d", v-openShift5)
		case v >= 16:
			last = fmt.Sprintf("4.%d", v-13)
		case v == 13 || v == 14:
			last = fmt.Sprintf("4.%d", v-12)
		}
		if first == "" {
			first = last
		}
	}
	return first, last
}
