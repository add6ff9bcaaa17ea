package kubeapiserver

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/mux"
	"k8s.io/apiserver/pkg/server/routes"
	"k8s.io/kube-openapi/pkg/handler3"
)

// serveOpenAPIOnDemand stands in for the server's own installation, which builds
// every document before the first request is served. Most runs read none.
func serveOpenAPIOnDemand(api *server.GenericAPIServer, config *server.Config) error {
	const v3 = "/openapi/v3"
	all, paths := api.Handler.GoRestfulContainer, api.Handler.NonGoRestfulMux
	builder := routes.OpenAPI{Config: config.OpenAPIConfig, V3Config: config.OpenAPIV3Config}
	paths.Handle("/openapi/v2", builtOnDemand(func(into *mux.PathRecorderMux) { builder.InstallV2(all, into) }))

	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for _, service := range all.RegisteredWebServices() {
		path := service.RootPath()
		index.Paths[path[1:]] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: v3 + path}
		install := func(into *mux.PathRecorderMux) { builder.InstallV3(restful.NewContainer().Add(service), into) }
		paths.Handle(v3+path, builtOnDemand(install))
	}
	encoded, err := json.Marshal(index)
	if err != nil {
		return err
	}
	paths.HandleFunc(v3, func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		_, _ = out.Write(encoded)
	})
	return nil
}

func builtOnDemand(install func(*mux.PathRecorderMux)) http.Handler {
	built := sync.OnceValue(func() http.Handler {
		paths := mux.NewPathRecorderMux("openapi")
		install(paths)
		return paths
	})
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) { built().ServeHTTP(out, in) })
}
