CRDPATCH ?= crdpatch

.PHONY: manifests current verify

# Generates the CRDs from api/, and writes each output of crdpatch.yaml.
manifests:
	$(CRDPATCH) build

# Fails, with a diff, when the written CRDs are stale.
current:
	$(CRDPATCH) build --check

# Tries the CRDs and the samples on the servers that crdpatch.yaml names.
verify:
	$(CRDPATCH) verify
