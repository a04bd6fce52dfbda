// Package v1 is the stored version of the cache operator's API.
//
// +groupName=cache.example.com
package v1

//go:generate crdpatch-lite build
