// Package guard turns a panic into an error: controller-tools and kustomize panic on some input that they do not expect.
package guard

import "fmt"

// Run returns the error of a function, or its panic.
func Run(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return run()
}
