// Package v1 is the stored version of the cache operator's API.
//
// +kubebuilder:object:generate=true
// +groupName=cache.example.com
package v1

//go:generate crdpatch-lite build
