// This program answers as etcd or as an old CRD server would, whose /version is empty.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
)

func main() {
	flags := map[string]string{}
	for _, arg := range os.Args[1:] {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		flags[name] = value
	}
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"major":"0","minor":"1"}`) })
	if url, ok := flags["listen-client-urls"]; ok {
		log.Fatal(http.ListenAndServeTLS(strings.TrimPrefix(url, "https://"), flags["cert-file"], flags["key-file"], nil))
	}
	if port, ok := flags["secure-port"]; ok {
		pair := flags["cert-dir"] + "/apiserver"
		log.Fatal(http.ListenAndServeTLS(flags["bind-address"]+":"+port, pair+".crt", pair+".key", nil))
	}
}
