package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// relabel is a conversion webhook that changes the apiVersion, and drops the fields of spec that its arguments name.
func relabel() {
	server := &http.Server{Addr: "127.0.0.1:" + os.Getenv("CRDPATCH_WEBHOOK_PORT"), ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review apiextensions.ConversionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			log.Fatal(err)
		}
		review.Response = &apiextensions.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
		for _, raw := range review.Request.Objects {
			object := &unstructured.Unstructured{}
			if err := object.UnmarshalJSON(raw.Raw); err != nil {
				log.Fatal(err)
			}
			object.SetAPIVersion(review.Request.DesiredAPIVersion)
			for _, field := range os.Args[1:] {
				unstructured.RemoveNestedField(object.Object, "spec", field)
			}
			review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
		}
		if err := json.NewEncoder(w).Encode(review); err != nil {
			log.Print(err)
		}
	})
	certs := os.Getenv("CRDPATCH_WEBHOOK_CERT_DIR")
	log.Fatal(server.ListenAndServeTLS(filepath.Join(certs, "tls.crt"), filepath.Join(certs, "tls.key")))
}
