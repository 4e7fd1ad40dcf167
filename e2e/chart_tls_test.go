package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"syscall"
	"testing"
	"time"

	"ci-bot/internal/testenv"
)

// selfSigned makes a certificate for one address that is its own authority, in PEM.
func selfSigned(t *testing.T, address string) (certificate, key string) {
	private := testenv.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.ParseIP(address)},
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	text := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return text("CERTIFICATE", testenv.Must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))(t)),
		text("PRIVATE KEY", testenv.Must(x509.MarshalPKCS8PrivateKey(private))(t))
}

func postgresIsVerified(t *testing.T, c *cluster) {
	w, plain := newWorld(t, oneJob), testenv.PostgresAsDocumented(t)
	behindTLS := func(certifiedAddress string) (database, ca string) {
		certificate, key := selfSigned(t, certifiedAddress)
		return testenv.PgBouncer(t, plain, map[string]string{"client_tls_cert_file": certificate, "client_tls_key_file": key}, "client_tls_sslmode = require"),
			"ca.postgres=" + writeFile(t, "ca.pem", certificate)
	}
	genuine, ca := behindTLS("127.0.0.1")
	misnamed, otherCA := behindTLS("127.0.0.2")

	s := c.site(t, "ci-bot", w)
	s.values = append(s.values, "--install", "--set", "database=postgres,github.url="+w.githubURL)
	use := func(database string) { s.setSecret("CI_BOT_GITHUB_TOKEN="+githubToken, "CI_BOT_DATABASE="+database) }
	outcome := func(database string) string {
		use(database)
		p := s.launchPod()
		defer p.end(syscall.SIGTERM)
		return p.awaitLog(t, `msg=ready|unknown authority|refused TLS|certificate is valid for`)
	}
	use(genuine + "?sslmode=prefer")
	contains(t, s.refused("upgrade", "--set-file", ca), "sslmode")

	use(genuine)
	s.helm("upgrade", "--set-file", ca)
	equal(t, "the genuine server", outcome(genuine), "msg=ready")
	equal(t, "a server without TLS", outcome(testenv.PgBouncer(t, plain, nil)), "refused TLS")

	s.helm("upgrade", "--set-file", otherCA)
	equal(t, "another authority's server", outcome(genuine), "unknown authority")
	equal(t, "another server's certificate", outcome(misnamed), "certificate is valid for")
	equal(t, "the same, with verify-ca in the URL", outcome(misnamed+"?sslmode=verify-ca"), "msg=ready")

	s.helm("upgrade", "--set-file", otherCA, "--set", "extraEnv[0].name=PGSSLMODE,extraEnv[0].value=verify-ca")
	equal(t, "the same, with verify-ca in extraEnv", outcome(misnamed), "msg=ready")
}
