# `make example` needs only Go. The other targets install what they need into bin/.

BIN := $(CURDIR)/bin
export PATH := $(BIN):$(PATH)

MICROMAMBA := $(shell command -v micromamba)
ifdef MICROMAMBA
export CRDPATCH_SOURCES ?= conda-forge,go-module
endif

# go vet runs once, in `make lint`. Under `go test` it would read every dependency again.
# The tests allocate much and keep little, so they are quicker with fewer collections.
GOTEST := GOGC=400 go test -vet=off -timeout 20m

# The packages that have a function whose name starts with $(1), such as TestCorpus.
packages-with = $$(git grep -l --untracked '^func $(1)' -- '*_test.go' | sed 's|^|./|; s|/[^/]*$$||' | sort -u)

TEST_TOOLS := bin/helm bin/kustomize bin/actionlint
TEST_SERVERS := 1.9 1.15 1.16 1.21 1.25 1.34
RELEASE_TESTS := GoInstall|PreCommit|SnapshotArchive|PinnedGenerator

.PHONY: build example quick test corpus behaviour newest mutation lint bench docs probes next-release release-check tools servers clean

build:
	go build -ldflags='-s -w' -o bin/ ./cmd/...

# The main job: generate CRDs from Go types, lower them for 1.11 on, and verify them with their webhook.
example: build
	$(MAKE) -C testdata/example manifests verify-webhook SERVERS=embedded CRDPATCH='"$(BIN)/crdpatch"'

# The tests that need no server, no tool and no download. Property tests run a fifth of their rounds.
quick:
	$(GOTEST) -short ./...

# The quick tests, and those with the tag integration.
test: tools servers
	$(GOTEST) -tags integration ./...

# The tests on other projects' CRDs, which lie in ../shared/corpus.
corpus: tools servers
	$(GOTEST) -tags integration,corpus -run '^TestCorpus' $(call packages-with,TestCorpus)

# The long runs, over many servers or seeds. CI leaves them out.
behaviour: tools servers
	$(GOTEST) -timeout 2h -tags integration,corpus -run '^TestBehaviour' $(call packages-with,TestBehaviour)

# OpenShift's suites and Gateway API's generated cases on the newest release. Its server may need GOTOOLCHAIN set to compile.
newest:
	$(GOTEST) -v -tags integration,corpus -run '^TestNewestRelease' ./envtest

# How many changes to the corpus's rules and keywords the generated suites notice. See docs/generate.md.
mutation:
	$(GOTEST) -timeout 2h -tags mutation -v -run '^TestMutants' ./internal/dev/mutation

# The linter's cache holds file paths, so one that another checkout filled brings back that checkout's findings.
lint: bin/golangci-lint
	GOLANGCI_LINT_CACHE="$(BIN)/.lint-cache" bin/golangci-lint run ./...
	go vet -tags integration,corpus,mutation,release ./...

# Whole processes side by side, then the benchmarks of verify and diff. See docs/performance.md.
# `make bench ROWS=growth` runs only the rows whose names match.
bench: build bin/kustomize bin/kubeconform bin/controller-gen
	go run ./internal/dev/bench -corpus ../shared/corpus -bin bin -run '$(ROWS)'
ifndef ROWS
	go test -vet=off -timeout 20m -p 1 -tags integration,corpus -run '^$$' -bench '^Benchmark(Verify|Diff)' -benchtime 3x \
		$(call packages-with,Benchmark\(Verify\|Diff\))
endif

# Installs the last commit as users would. It compiles Kubernetes once more for each system, and two earlier controller-gens.
release-check: bin/goreleaser bin/pre-commit
	go test -vet=off -count=1 -timeout 3h -v -tags release -run '$(RELEASE_TESTS)' ./internal/dev/release

# Rewrites the files that are made from the code.
docs: build
	$(GOTEST) ./patches -run TestDocsAreCurrent -update
	$(GOTEST) ./compat -run TableOfKinds -update
	UPDATE_DOCS=1 $(GOTEST) ./internal/config -run CommittedSchema
	$(MAKE) -C testdata/example manifests CRDPATCH='"$(BIN)/crdpatch"'

# Records the probes' verdicts again, as in `make probes SERVERS=1.34`. Run `make docs` after it.
probes:
	go run ./internal/dev/recorder $(SERVERS)
	go run ./internal/dev/recorder -file testdata/edge-probes.jsonl $(SERVERS)
	go run ./internal/dev/recorder -file testdata/format-probes.jsonl $(SERVERS)

# Records a new minor, as in `make next-release RELEASE=1.39`, and prints the rows to add for what differs from the one before.
next-release: build
	$(MAKE) probes SERVERS=$(or $(RELEASE),$(error name the minor, as in RELEASE=1.39))
	go run ./internal/dev/nextrelease -embedded bin/crdpatch $(RELEASE)

tools: $(TEST_TOOLS) bin/controller-gen

servers: build
	bin/crdpatch servers install $(TEST_SERVERS)

clean:
	rm -rf bin dist

# Each tool is a conda-forge package, and a Go package for machines without micromamba.
conda.helm := kubernetes-helm=4.2.0
conda.kustomize := kustomize=5.8.1
conda.actionlint := actionlint=1.7.12
conda.golangci-lint := golangci-lint=2.12.2
conda.goreleaser := goreleaser=2.11.2
go.helm := helm.sh/helm/v4/cmd/helm@v4.2.4
go.kustomize := sigs.k8s.io/kustomize/kustomize/v5@v5.8.1
go.actionlint := github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
go.golangci-lint := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
go.goreleaser := github.com/goreleaser/goreleaser/v2@v2.17.0

$(TEST_TOOLS) bin/golangci-lint bin/goreleaser: bin/%:
ifdef MICROMAMBA
	rm -rf bin/.conda/$*
	micromamba create --quiet --yes --no-deps --prefix "$(BIN)/.conda/$*" --override-channels --channel conda-forge $(conda.$*)
	ln -sf .conda/$*/bin/$* $@
else
	GOBIN="$(BIN)" go install $(go.$*)
endif

bin/controller-gen:
	GOBIN="$(BIN)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$$(go list -m -f '{{.Version}}' sigs.k8s.io/controller-tools)

bin/kubeconform:
	GOBIN="$(BIN)" go install github.com/yannh/kubeconform/cmd/kubeconform@v0.8.0

bin/pre-commit:
ifdef MICROMAMBA
	rm -rf bin/.conda/pre-commit
	micromamba create --quiet --yes --prefix "$(BIN)/.conda/pre-commit" --override-channels --channel conda-forge pre-commit=4.7.0
	ln -sf .conda/pre-commit/bin/pre-commit $@
else
	python3 -m venv bin/.venv
	bin/.venv/bin/pip install --quiet pre-commit==4.7.0
	ln -sf .venv/bin/pre-commit $@
endif
