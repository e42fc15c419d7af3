package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"cairn/wire"
)

// networkConfig is where a server listens, and what it asks of its clients.
type networkConfig struct {
	metrics, tlsCert, tlsKey   string
	allowCleartext             bool
	loginTimeout, stallTimeout time.Duration
}

func (c *networkConfig) register(flags *pflag.FlagSet) {
	flags.StringVar(&c.tlsCert, "tls-cert", "", "a PEM `file` with the server's certificate and its chain, which turns TLS on")
	flags.StringVar(&c.tlsKey, "tls-key", "", "a PEM `file` with the certificate's private key")
	flags.BoolVar(&c.allowCleartext, "allow-cleartext", false, "accept unencrypted connections, although listening beyond loopback")
	flags.StringVar(&c.metrics, "metrics", "", "the `host:port` for /metrics and /health over HTTP (default none)")
	flags.DurationVar(&c.loginTimeout, "login-timeout", wire.DefaultLoginTimeout, "how long a client may take to log in")
	flags.DurationVar(&c.stallTimeout, "stall-timeout", wire.DefaultStallTimeout,
		"how long a client may neither read nor send during a statement that keeps others waiting")
}

func (c networkConfig) check() error {
	if min(c.loginTimeout, c.stallTimeout) < time.Millisecond {
		return errors.New("--login-timeout and --stall-timeout must be at least 1ms")
	}
	return nil
}

// address returns where a flag says to listen, if that is allowed, and whether clients must use TLS there.
func (c networkConfig) address(flag, listen string) (_ *net.TCPAddr, needsTLS bool, _ error) {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, false, fmt.Errorf("%s takes HOST:PORT, such as 127.0.0.1:5433: %w", flag, err)
	}
	needsTLS = !address.IP.IsLoopback() && !c.allowCleartext
	if needsTLS && c.tlsCert == "" {
		return nil, false, fmt.Errorf("cannot listen on %s without TLS, since traffic would cross the network unencrypted; "+
			"pass --tls-cert and --tls-key, listen on 127.0.0.1, or pass --allow-cleartext", listen)
	}
	return address, needsTLS, nil
}

func (c networkConfig) openListener(flag, listen string) (_ net.Listener, needsTLS bool, _ error) {
	address, needsTLS, err := c.address(flag, listen)
	if err != nil {
		return nil, false, err
	}
	listener, err := net.ListenTCP("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, false, fmt.Errorf("could not listen on %s: the port is already in use; choose another with %s", listen, flag)
	}
	if err != nil {
		return nil, false, fmt.Errorf("could not listen on %s: %w", listen, err)
	}
	return listener, needsTLS, nil
}

// endpoints is what a server takes from its machine before it opens the data folder, so that
// a start that fails for one of them creates nothing.
type endpoints struct {
	// metrics and certificate may be nil.
	clients, metrics net.Listener
	certificate      *certificateFiles
	wire             wire.Config
}

func (c serverConfig) openEndpoints(logger *slog.Logger) (e endpoints, err error) {
	e.wire = wire.Config{LoginTimeout: c.loginTimeout, StallTimeout: c.stallTimeout}
	if e.certificate, err = c.openCertificate(logger); err != nil {
		return e, err
	}
	if e.certificate != nil {
		e.wire.Certificate = e.certificate.current
	}
	if e.clients, e.wire.RequireTLS, err = c.openListener("--listen", c.listen); err != nil {
		return e, err
	}
	if e.metrics, err = c.openMetricsListener(e.certificate); err != nil {
		e.close()
	}
	return e, err
}

func (e endpoints) close() {
	_ = e.clients.Close()
	if e.metrics != nil {
		_ = e.metrics.Close()
	}
}
