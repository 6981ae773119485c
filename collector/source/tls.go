package source

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/jetstream-exporter/jetstream-exporter/collector/config"
)

// loadTLS reads the files as they are now. It is called for each new connection, so they can be rotated.
func loadTLS(files config.TLS) (loaded *tls.Config, err error) {
	loaded = &tls.Config{ServerName: files.ServerName, MinVersion: tls.VersionTLS12}
	if files.CAFile != "" {
		if loaded.RootCAs, err = loadAuthorities(files.CAFile); err != nil {
			return nil, err
		}
	}
	if files.CertFile != "" || files.KeyFile != "" {
		pair, err := loadCertificate(files)
		if err != nil {
			return nil, err
		}
		loaded.Certificates = []tls.Certificate{pair}
	}
	return loaded, nil
}

func loadAuthorities(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("CA file: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("CA file: %s holds no PEM certificate", path)
	}
	return pool, nil
}

func loadCertificate(files config.TLS) (tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
	if err != nil {
		return pair, fmt.Errorf("client certificate: %w", err)
	}
	return pair, nil
}
