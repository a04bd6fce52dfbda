//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// The inputs, within the scratch folder.
const (
	usualFiles   = "usual"
	manyFiles    = "many"
	usualCRD     = "usual.yaml"
	largeCRD     = "large.yaml"
	channelsFile = "channels.yaml"
)

const (
	scale      = 10
	group      = "monitoring.coreos.com"
	patchedCRD = "prometheuses." + group
)

// Both tools annotate every CRD, and give one field of one CRD a minimum.
const (
	crdpatchConfig = `inputs: [` + usualFiles + `]
patches:
  - annotations: {example.com/release: v1.2.3}
  - {schema: {spec.replicas: {minimum: 1}}, crd: ` + patchedCRD + `}
`
	kustomization = `commonAnnotations: {example.com/release: v1.2.3}
patches:
  - target: {name: ` + patchedCRD + `}
    patch: |
      - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/replicas/minimum, value: 1}
resources:
`
)

const channelsConfig = `inputs: ["${example}/api/..."]
outputs:
  standard: {path: ` + outputFolder + `/standard}
  experimental: {path: ` + outputFolder + `/experimental, gates: [Persistence]}
`

// writeInputs holds one file in memory at a time: on Linux, a child's peak starts at its parent's.
func writeInputs(at places) error {
	folder := filepath.Join(at.corpus, "prometheus-operator", "crds")
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var errs []error
	write := func(name string, data []byte) {
		path := filepath.Join(at.scratch, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
	}
	resources := ""
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err != nil {
			return err
		}
		write(filepath.Join(usualFiles, file.Name()), data)
		resources += fmt.Sprintf("  - %s/%s\n", usualFiles, file.Name())
		for n := range scale {
			write(fmt.Sprintf("%s/%d-%s", manyFiles, n, file.Name()), bytes.ReplaceAll(data, []byte(group), fmt.Appendf(nil, "copy%d.example.com", n)))
		}
		if bytes.Contains(data, []byte("  name: "+patchedCRD+"\n")) {
			write(usualCRD, data)
			errs = append(errs, writeEnlarged(filepath.Join(at.scratch, largeCRD), data))
		}
	}
	write("crdpatch.yaml", []byte(crdpatchConfig))
	write(channelsFile, []byte(channelsConfig))
	write("kustomization.yaml", []byte(kustomization+resources))
	return errors.Join(errs...)
}

// writeEnlarged gives the CRD's schema further fields like its spec and status.
func writeEnlarged(path string, crd []byte) error {
	fields := regexp.MustCompile(`(?m)^ {10}spec:\n(?: {10}.*\n|\n)+`).FindIndex(crd)
	if fields == nil {
		return fmt.Errorf("%s has no spec field to copy", patchedCRD)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	var errs []error
	add := func(data []byte) {
		_, err := file.Write(data)
		errs = append(errs, err)
	}
	add(crd[:fields[1]])
	name := regexp.MustCompile(`(?m)^( {10}\w+):$`)
	for n := 1; n < scale; n++ {
		add(name.ReplaceAll(crd[fields[0]:fields[1]], fmt.Appendf(nil, "${1}%d:", n)))
	}
	add(crd[fields[1]:])
	return errors.Join(append(errs, file.Close())...)
}
