package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/operator"
)

// claims has the Deployments in whose place a command runs on this machine. It is kept here, and not
// in the cluster, so that a claim ends with its runner however that ends.
type claims struct {
	dir string

	mu           sync.Mutex
	kubeconfig   []byte
	byDeployment map[types.NamespacedName]control.HostClaim
}

func (c *claims) useCluster(kubeconfig []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kubeconfig = kubeconfig
}

// hold answers control.ClaimDeployment.
func (c *claims) hold(w http.ResponseWriter, r *http.Request) {
	var claim control.HostClaim
	if err := json.NewDecoder(r.Body).Decode(&claim); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	deployment := types.NamespacedName{Namespace: claim.Namespace, Name: claim.Deployment}
	if !c.add(deployment, claim) {
		http.Error(w, fmt.Sprintf("another command runs in the place of %s; end that one first", deployment), http.StatusConflict)
		return
	}
	// The server notices that the client has gone only once the body is read.
	_, _ = io.Copy(io.Discard, r.Body)
	_ = http.NewResponseController(w).Flush()
	c.replacePods(r.Context(), deployment)
	<-r.Context().Done()
	c.remove(deployment)
	if claim.Restore {
		c.replacePods(context.WithoutCancel(r.Context()), deployment)
	}
}

func (c *claims) add(deployment types.NamespacedName, claim control.HostClaim) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, taken := c.byDeployment[deployment]; taken {
		return false
	}
	c.byDeployment[deployment] = claim
	return true
}

func (c *claims) remove(deployment types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byDeployment, deployment)
}

// replacePods is needed since a node decides only once what a pod runs.
func (c *claims) replacePods(ctx context.Context, deployment types.NamespacedName) {
	c.mu.Lock()
	client, err := kube.New(c.kubeconfig)
	c.mu.Unlock()
	if err != nil {
		log.Printf("cannot reach the cluster to replace the pods of %s: %v", deployment, err)
		return
	}
	if err := operator.ReplacePods(ctx, client.Typed, deployment); err != nil && ctx.Err() == nil {
		log.Printf("cannot replace the pods of %s: %v", deployment, err)
	}
}

// nodesPattern matches the requests that serveNode answers.
const nodesPattern = "/host/{namespace}/{deployment}/{path...}"

func (c *claims) serveNode(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	claim, isClaimed := c.byDeployment[types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("deployment")}]
	c.mu.Unlock()
	path := "/" + r.PathValue("path")
	switch {
	case !isClaimed:
		http.Error(w, "no command runs in this Deployment's place any more", http.StatusNotFound)
	case path == control.ClaimedContainer:
		_, _ = io.WriteString(w, claim.Container)
	default:
		proxy := httputil.ReverseProxy{
			Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL = &url.URL{Scheme: "http", Host: "runner", Path: path} },
			Transport: control.Client(c.dir, claim.Socket).Transport,
			ErrorLog:  log.New(io.Discard, "", 0),
		}
		proxy.ServeHTTP(w, r)
	}
}
