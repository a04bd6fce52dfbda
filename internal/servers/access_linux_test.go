//go:build integration

package servers

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// portsOf returns the ports that the processes which name a folder listen on.
func portsOf(t *testing.T, dir string) (ports []int64) {
	sockets := map[string]bool{}
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, command := range commands {
		if line, _ := os.ReadFile(command); strings.Contains(string(line), dir) {
			files, _ := filepath.Glob(filepath.Join(filepath.Dir(command), "fd", "*"))
			for _, file := range files {
				link, _ := os.Readlink(file)
				sockets[link] = true
			}
		}
	}
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(name)
		for line := range strings.Lines(string(table)) {
			const listening = "0A"
			if fields := strings.Fields(line); fields[3] == listening && sockets["socket:["+fields[9]+"]"] {
				port, err := strconv.ParseInt(fields[1][strings.Index(fields[1], ":")+1:], 16, 32)
				must(t, err)
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func TestNoPortOfAServerServesSomeoneWithoutItsCredentials(t *testing.T) {
	stranger := &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for version, wantPorts := range map[string]int{"1.15": 3, "1.34": 3, "embedded": 2} {
		server := start(t, open(t, machineOptions()), version)
		ports := portsOf(t, filepath.Dir(server.Kubeconfig))
		if len(ports) != wantPorts {
			t.Errorf("%s listens on %v", version, ports)
		}
		hosts := []string{strings.TrimSuffix(server.ClientConfig.Host, "/")}
		for _, port := range ports {
			hosts = append(hosts, fmt.Sprint("http://127.0.0.1:", port), fmt.Sprint("https://127.0.0.1:", port))
		}
		for _, host := range hosts {
			// etcd answers the first two on its client port and its peer port.
			for _, path := range []string{"/health", "/members", "/apis", "/apis/apiextensions.k8s.io/v1beta1/customresourcedefinitions"} {
				if response, err := stranger.Get(host + path); err == nil {
					must(t, response.Body.Close())
					if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNotFound {
						t.Errorf("%s answers %s%s with %s", version, host, path, response.Status)
					}
				}
			}
		}
		must(t, server.Stop())
	}
}

func TestAControllerRuntimeClientFindsTheKindsOfACRDServer(t *testing.T) {
	server := start(t, open(t, machineOptions()), "embedded")
	config, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig)
	must(t, err)
	log.SetLogger(logr.Discard())
	typed, err := client.NewWithWatch(config, client.Options{})
	must(t, err)
	definition, widget := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	must(t, definition.UnmarshalJSON([]byte(widgets)))
	must(t, widget.UnmarshalJSON([]byte(`{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a", "namespace": "any"}}`)))
	must(t, typed.Create(t.Context(), definition))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err = typed.Create(t.Context(), widget); err == nil || time.Now().After(deadline) {
			break
		}
	}
	must(t, err)
	watch, err := typed.Watch(t.Context(), &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "WidgetList"}})
	must(t, err)
	defer watch.Stop()
	if seen, ok := (<-watch.ResultChan()).Object.(*unstructured.Unstructured); !ok || seen.GetName() != "a" {
		t.Errorf("the watch gave %v", seen)
	}
}
