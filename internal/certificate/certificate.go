// Package certificate makes the certificates of test servers and webhooks.
package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// ForLoopback makes a self-signed certificate for 127.0.0.1. The library's own RSA keys are slow to generate.
func ForLoopback() (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "crdpatch"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IsCA:        true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, nil, err
	}
	key, err = keyutil.MarshalPrivateKeyToPEM(private)
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: signed}), key, err
}

// Files are a certificate for loopback and its key, on disk. A server that trusts this
// certificate alone admits only those who can read the key, which is this user.
type Files struct {
	Cert, Key string
	// CertPEM and KeyPEM are their contents.
	CertPEM, KeyPEM []byte
}

// Write makes a new certificate, as NAME.crt and NAME.key in a folder.
func Write(dir, name string) (Files, error) {
	certificate, key, err := ForLoopback()
	files := Files{Cert: filepath.Join(dir, name+".crt"), Key: filepath.Join(dir, name+".key"), CertPEM: certificate, KeyPEM: key}
	if err != nil {
		return Files{}, err
	}
	return files, errors.Join(os.WriteFile(files.Cert, certificate, 0o600), os.WriteFile(files.Key, key, 0o600))
}
