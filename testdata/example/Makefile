CRDPATCH ?= crdpatch
SERVERS ?= 1.16,1.25,1.34

.PHONY: manifests current verify verify-webhook

# Generates the CRDs from api/, and writes each output of crdpatch.yaml.
manifests:
	$(CRDPATCH) build

# Fails, with a diff, when the written CRDs are stale.
current:
	$(CRDPATCH) build --check

# Tries the CRDs, the samples and the suites on the servers that crdpatch.yaml names.
verify:
	$(CRDPATCH) verify

# Also runs generated cases, and takes objects through the conversion webhook and back.
verify-webhook:
	go build -ldflags='-s -w' -o bin/ ./cmd/webhook
	$(CRDPATCH) verify --generate --server $(SERVERS) \
		--webhook-command 'bin/webhook -host 127.0.0.1 -port $$CRDPATCH_WEBHOOK_PORT -cert-dir "$$CRDPATCH_WEBHOOK_CERT_DIR"'
