package deploytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
)

// certificates names the files of an authority, and of a certificate from it for servers and clients.
type certificates struct{ ca, cert, key string }

// certify makes a certificate for one host name or address.
func certify(t *testing.T, host string) certificates {
	t.Helper()
	write := func(kind string, der []byte) string {
		return file(t, "tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	newKey := func() *ecdsa.PrivateKey { return Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t) }
	caKey, key, until := newKey(), newKey(), time.Now().Add(time.Hour)
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "authority"}, NotAfter: until, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: host}, NotAfter: until, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}}
	if ip := net.ParseIP(host); ip != nil {
		leaf.IPAddresses = []net.IP{ip}
	} else {
		leaf.DNSNames = []string{host}
	}
	return certificates{
		ca:   write("CERTIFICATE", Must(x509.CreateCertificate(rand.Reader, ca, ca, &caKey.PublicKey, caKey))(t)),
		cert: write("CERTIFICATE", Must(x509.CreateCertificate(rand.Reader, leaf, ca, &key.PublicKey, caKey))(t)),
		key:  write("PRIVATE KEY", Must(x509.MarshalPKCS8PrivateKey(key))(t)),
	}
}
