package certmanager

import (
	"context"
	"fmt"
	"os"

	"github.com/cert-manager/cert-manager/pkg/controller"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// newContextFactory connects cert-manager to the cluster of config. cert-manager accepts only
// the path of a kubeconfig, so it is given that of a pipe: the credentials never reach a disk.
func newContextFactory(ctx context.Context, config *rest.Config, options controller.ContextOptions) (*controller.ContextFactory, error) {
	kubeconfig, err := clientcmd.Write(asKubeconfig(config))
	if err != nil {
		return nil, fmt.Errorf("encoding the credentials: %w", err)
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("passing the credentials: %w", err)
	}
	defer func() { _ = reader.Close() }()
	go func() {
		// A failed write shows as the reader's error.
		_, _ = writer.Write(kubeconfig)
		_ = writer.Close()
	}()
	options.Kubeconfig = fmt.Sprintf("/dev/fd/%d", reader.Fd())
	return controller.NewContextFactory(ctx, options)
}

// asKubeconfig keeps all of config that a kubeconfig can express; functions such as Dial are lost.
func asKubeconfig(config *rest.Config) clientcmdapi.Config {
	const name = "cert-manager"
	return clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server:                   config.Host,
			TLSServerName:            config.ServerName,
			InsecureSkipTLSVerify:    config.Insecure,
			CertificateAuthority:     config.CAFile,
			CertificateAuthorityData: config.CAData,
			DisableCompression:       config.DisableCompression,
		}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			ClientCertificate:     config.CertFile,
			ClientCertificateData: config.CertData,
			ClientKey:             config.KeyFile,
			ClientKeyData:         config.KeyData,
			Token:                 config.BearerToken,
			TokenFile:             config.BearerTokenFile,
			Username:              config.Username,
			Password:              config.Password,
			Impersonate:           config.Impersonate.UserName,
			ImpersonateUID:        config.Impersonate.UID,
			ImpersonateGroups:     config.Impersonate.Groups,
			ImpersonateUserExtra:  config.Impersonate.Extra,
			AuthProvider:          config.AuthProvider,
			Exec:                  config.ExecProvider,
		}},
	}
}
