// Package v1alpha1 is the first version of the cache operator's API. It is still served.
//
// +kubebuilder:object:generate=true
// +groupName=cache.example.com
package v1alpha1
