// Package temporal schedules runs over workers with Temporal. It is linked only
// into graphrun-cluster, because the SDK doubles the time that a process takes to start.
package temporal

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/graphrun/graphrun/internal/service/remote"
)

type scheduler struct {
	client client.Client
	queue  string // of the workflows; each version of a flow has another for its runs
	log    func(string)
}

// Dial is a remote.Dial.
func Dial(ctx context.Context, s remote.Settings) (remote.Scheduler, error) {
	options := client.Options{HostPort: s.Address, Namespace: s.Namespace, Logger: logger{s.Log}}
	var err error
	if options.ConnectionOptions.TLS, err = tlsConfig(s); err != nil {
		return nil, err
	}
	if s.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(s.APIKey)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", s.Address, err)
	}
	// A key may be allowed to run workflows and not this, so only a plain no counts.
	_, err = c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: s.Namespace})
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		c.Close()
		return nil, fmt.Errorf("the Temporal server at %s has no namespace %q", s.Address, s.Namespace)
	}
	return &scheduler{c, s.TaskQueue, s.Log}, nil
}

// tlsConfig returns nil for a plain connection. An API key never travels over one.
func tlsConfig(s remote.Settings) (*tls.Config, error) {
	if !s.TLS && s.APIKey == "" && s.CAFile == "" && s.CertFile == "" && s.KeyFile == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CAFile != "" {
		pem, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", s.CAFile)
		}
	}
	if (s.CertFile == "") != (s.KeyFile == "") {
		return nil, errors.New("a client certificate and its key must be given together")
	}
	if s.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the client certificate %s: %w", s.CertFile, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func (s *scheduler) Close() error {
	s.client.Close()
	return nil
}

// flowQueue is polled only by workers that have this very version of the flow.
func flowQueue(base string, flow remote.FlowID) string {
	return base + "/" + flow.Name + "@" + flow.Hash
}

// A logger passes on the SDK's warnings and errors.
type logger struct{ log func(string) }

func (logger) Debug(string, ...any)               {}
func (logger) Info(string, ...any)                {}
func (l logger) Warn(message string, args ...any) { l.Error(message, args...) }

func (l logger) Error(message string, args ...any) {
	for i := 0; i+1 < len(args); i += 2 {
		if args[i] == "Error" {
			message = fmt.Sprintf("%s: %v", strings.TrimSuffix(message, "."), args[i+1])
		}
	}
	l.log("Temporal: " + message)
}
