CRDPATCH ?= crdpatch

.PHONY: manifests verify

# Generates the CRDs from api/, and writes each output of crdpatch.yaml.
manifests:
	$(CRDPATCH) build

# Fails when the written CRDs are stale, or when a server does not take them.
verify:
	$(CRDPATCH) build --check
	$(CRDPATCH) verify
