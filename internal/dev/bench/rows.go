//go:build unix

package main

import "path/filepath"

const (
	outputFolder     = "out"
	generatorVersion = "v0.23.0"
)

// row is a piece of crdpatch's work beside a peer's, with the most that each ratio may be.
type row struct {
	name, beside       string
	own, peer          process
	maxTime, maxMemory float64
	// mostBytes, if set, is the most memory that crdpatch may take.
	mostBytes int64
	// isCold marks work that takes minutes: it is run once.
	isCold bool
	// byCPU judges CPU time in place of the clock's.
	byCPU bool
	// prepare, if set, writes the inputs that only this row reads.
	prepare func() error
}

func rows(at places) []row {
	output := filepath.Join(at.scratch, outputFolder)
	file := filepath.Join(output, "all.yaml")
	command := func(dir, program string, args ...string) process {
		return process{dir: dir, args: append([]string{filepath.Join(at.bin, program)}, args...), output: output}
	}
	build := func(input string) process {
		return command(at.scratch, "crdpatch", "build", input, "--no-config", "--target", "1.24", "-o", output)
	}
	compile := func(command string) process {
		return process{args: []string{"env", "GOCACHE=" + output, "GOBIN=" + output, "go", "install", command}, output: output}
	}
	gateway := filepath.Join(at.corpus, "gateway-api", "crds")
	return []row{{
		name: "patch", beside: "kustomize build", maxTime: 1.0 / 15, maxMemory: 1,
		own:  command(at.scratch, "crdpatch-lite", "build", "--target", "1.24", "-o", file),
		peer: command(at.scratch, "kustomize", "build", ".", "-o", file),
	}, {
		name: "generate", beside: "controller-gen", maxTime: 1.15,
		own: command(at.example, "crdpatch-lite", "build", "./api/...", "--no-config", "-o", output,
			"--target", "1.11..1.15", "--target", "1.16..1.24", "--target", "1.25.."),
		peer: command(at.example, "controller-gen", "crd", "paths=./api/...", "output:crd:dir="+output),
	}, {
		name: "go-types", beside: "controller-gen", maxTime: 1.5,
		own:  command(at.example, "crdpatch-lite", "check", "./api/...", "--no-config", "--target", "1.28.."),
		peer: command(at.example, "controller-gen", "crd", "paths=./api/...", "output:crd:dir="+output),
	}, {
		name: "channels", beside: "controller-gen", maxTime: 1.3,
		own:  command(at.scratch, "crdpatch-lite", "build", "--config", channelsFile, "--var", "example="+at.example),
		peer: command(at.example, "controller-gen", "crd", "paths=./api/...", "output:crd:dir="+output),
	}, {
		name: "check", beside: "verify on 1.34", maxTime: 1.0 / 10,
		own:  command(at.scratch, "crdpatch", "check", gateway, "--no-config"),
		peer: command(at.scratch, "crdpatch", "verify", gateway, "--no-config", "--as-is", "--server", "1.34"),
	}, {
		name: "many-files", beside: "a tenth of them", maxTime: 11, maxMemory: 11,
		own: build(manyFiles), peer: build(usualFiles),
	}, {
		name: "large-crd", beside: "a tenth of it", maxTime: 11, maxMemory: 11,
		own: build(largeCRD), peer: build(usualCRD),
	}, {
		name: "version", beside: "kustomize version", maxTime: 6,
		own:  command(at.scratch, "crdpatch", "version"),
		peer: command(at.scratch, "kustomize", "version"),
	}, {
		name: "compile", beside: "controller-gen", maxTime: 2.2, isCold: true, byCPU: true,
		own: compile("./cmd/crdpatch-lite"), peer: compile("sigs.k8s.io/controller-tools/cmd/controller-gen@" + generatorVersion),
	}}
}
