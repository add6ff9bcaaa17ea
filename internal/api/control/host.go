package control

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

// HostClaim puts a command on this machine in the place of a container, in all pods of a Deployment.
type HostClaim struct {
	Namespace, Deployment, Container string
	// Socket is the name of the one in the cluster's folder on which the command's runner listens.
	Socket string
	// Restore replaces the pods when the claim ends.
	Restore bool
}

// ClaimDeployment is a request on Socket that takes a HostClaim. The claim lasts until the client hangs up.
const ClaimDeployment = "POST /host-claims"

// A node asks for these paths beneath /host/NAMESPACE/DEPLOYMENT. The supervisor passes the last two on to the runner.
const (
	// ClaimedContainer is answered with the container's name.
	ClaimedContainer = "/claim"
	// RunOnHost is a stream that carries ToHost and FromHost as JSON, for as long as a container runs.
	RunOnHost = "/container"
	// ConnectToHost, followed by one of the pod's ports, is a stream that carries one connection.
	ConnectToHost = "/ports/"
)

// ToHost is a message from a node. To kill the command, the node closes the stream.
type ToHost struct {
	// Container is set in the first message.
	Container *HostContainer
	// Volumes are sent in the first message, and again when they have changed.
	Volumes   []HostVolume
	Terminate bool
}

// HostContainer is what the kubelet has worked out for a container.
type HostContainer struct {
	Pod       string
	Env, Args []string
}

// HostVolume is one of a container's mounts.
type HostVolume struct {
	Path string
	// Files are by their paths in the volume. A mount of a single file has it as ".".
	Files map[string][]byte
	// Scratch marks a volume for the program's own data, whose files are not sent.
	Scratch bool
}

// FromHost is a message to a node.
type FromHost struct {
	// Ports are those that the node is to listen on in the pod.
	Ports          []int
	Stdout, Stderr []byte
	Exit           *int
}

const streamProtocol = "seatrial"

// OpenStream turns a request into a connection, whose other end AcceptStream returns.
func OpenStream(ctx context.Context, client *http.Client, url string) (io.ReadWriteCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Connection", "Upgrade")
	request.Header.Set("Upgrade", streamProtocol)
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if stream, isStream := response.Body.(io.ReadWriteCloser); isStream {
		return stream, nil
	}
	defer func() { _ = response.Body.Close() }()
	message, _ := io.ReadAll(response.Body)
	return nil, fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(message)))
}

// AcceptStream answers OpenStream.
func AcceptStream(w http.ResponseWriter) (net.Conn, error) {
	// The server reads ahead until the hijack, so the client may get its answer only after that.
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	const answer = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: " + streamProtocol + "\r\n\r\n"
	if _, err := io.WriteString(conn, answer); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// Client returns one that sends every request to the socket in dir.
func Client(dir, name string) *http.Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return Dial(ctx, dir, name) }
	return &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
}
