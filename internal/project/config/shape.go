package config

import (
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/seatrial/seatrial/internal/project/input"
)

// These types are the file as it is written. The loader decodes into them, and the
// schema and the manual are made from them: run `make docs` after a change.
//
// A field's comment describes its key to users, in Markdown. A `form` tag names the
// ways to write a value where its Go type does not tell.

// forms holds a value of each type that a form allows. What is not zero in a
// struct is a default.
var forms = map[string][]any{
	"scalar":    {scalar("")},
	"texts":     {scalar(""), []scalar{}},
	"words":     {"", []string{}},
	"variables": {map[string]scalar{}, []string{}},
	"settings":  {map[string]scalar{}, scalar(""), []scalar{}},
	"command":   {[]scalar{}},
	"files":     {map[string]form{"": "texts"}},
	"links":     {map[string]scalar{}},
	"documents": {scalar(""), map[string]any{}, []any{}},

	"apiVersion":     {choice{APIVersion}},
	"provider":       {choice(Providers)},
	"builtin":        {choice(builtins)},
	"credential":     {choice{Certificate, Token}},
	"loadRestrictor": {choice{LoadAnywhere, LoadRootOnly, "LoadRestrictionsNone", "LoadRestrictionsRootOnly"}},
	"effect":         {choice(taintEffects)},

	"step":      {scalar(""), prepareEntry{}},
	"prepare":   {form("step"), []form{"step"}},
	"host":      {scalar(""), hostEntry{}},
	"cluster":   {defaultCluster},
	"enforce":   {defaultEnforce},
	"nodes":     {0, []nodeEntry{}},
	"taint":     {"", Taint{}},
	"mirrors":   {map[string]form{"": "texts"}},
	"image":     {imageEntry{}},
	"component": {defaultComponent},
	"manifest":  {scalar(""), manifestEntry{}},
	"manifests": {form("manifest"), []form{"manifest"}},
	"overrides": {overridesEntry{}},
	"generator": {generatorEntry{}},
	"helm":      {helmEntry{}},
	"wait":      {Wait{}, []Wait{}},
	"user":      {userEntry{}},
	"role":      {roleEntry{}},
	"rule":      {rbacv1.PolicyRule{}},
	"hosts":     {map[string]string{}, []scalar{}, false},
	"forward":   {"", forwardEntry{}},
	"forwards":  {map[string]form{"": "forward"}},
	"suite":     {suiteEntry{}},
	"resync":    {defaultResync},
	"explore":   {defaultExplore},
	"accepted":  {acceptedEntry{}},
	"profiles":  {map[string]profile{}},
}

var (
	defaultCluster   = clusterEntry{Egress: true, ShortenWaits: true}
	defaultEnforce   = enforceEntry{CPULimits: true, NetworkPolicies: true}
	defaultComponent = componentEntry{Ready: true, Timeout: 2 * time.Minute}
	defaultResync    = resyncEntry{Quiet: 500 * time.Millisecond, Patience: 10 * time.Second}
	defaultExplore   = exploreEntry{Patience: 12 * time.Second}
)

type fileEntry struct {
	// The version of this file's format.
	APIVersion string `json:"apiVersion" form:"apiVersion" required:"true"`
	// The cluster to use; by default an embedded one with one node.
	Cluster input.Node `json:"cluster" form:"cluster"`
	// Shell commands that run in order, in the project's folder, before anything is built or rendered. They can generate files
	// that other keys refer to. If one fails, seatrial exits with status 3. Each is a text, or a mapping that names its inputs.
	Prepare input.Node `json:"prepare" form:"prepare"`
	// The images to build or to stub. Each entry has one of `go`, `base`, `dir`, `archive`, `dockerfile` or `stub`. An entry
	// with `go` can also have a `base`.
	Images []input.Node `json:"images" form:"image"`
	// The components to install. Each entry has one of `manifests`, `kustomize`, `helm`, `run`, `patch` or `builtin`, or
	// only `host`.
	Components []input.Node `json:"components" form:"component"`
	// Users with limited permissions that tests can act as.
	Users []input.Node `json:"users" form:"user"`
	// Host names that tests can use. A mapping leads from a name or `*.pattern` to `node` or to a Service's `NAMESPACE/NAME`. A
	// list maps each name to `node`. With `false`, seatrial does not set the proxy variables.
	Hosts input.Node `json:"hosts" form:"hosts"`
	// Named port-forwards from 127.0.0.1 into the cluster. Each value is either a target, as in `to`, or a mapping.
	Forward input.Node `json:"forward" form:"forwards"`
	// The test suites, which run in order. Each entry has `chainsaw`, `run` or `findings`. By default, seatrial runs all
	// Chainsaw tests under the project's folder.
	Tests []input.Node `json:"tests" form:"suite"`
	// Whether the run fails when a component's container restarts or panics. By default, these are only warnings.
	FailOnRestart bool `json:"failOnRestart"`
	// Settings for `--check-resync`.
	Resync input.Node `json:"resync" form:"resync"`
	// Settings for `seatrial explore`.
	Explore input.Node `json:"explore" form:"explore"`
	// TOML or `.env` files with values for `${NAME}`.
	VarFiles input.Node `json:"varFiles" form:"texts"`
	// Named sets of changes to this file, which `--profile` or a suite's `profile` applies.
	Profiles input.Node `json:"profiles" form:"profiles"`
}

type prepareEntry struct {
	// A shell command.
	Run string `json:"run" required:"true"`
	// The files and folders that the command reads or writes. It is skipped while they are as it left them. Patterns are as in
	// `.dockerignore`: `**` matches any folders, and `!` takes files away.
	Inputs input.Node `json:"inputs" form:"texts"`
}

type hostEntry struct {
	// A shell command, which runs in the project's folder. `"$@"` has the container's arguments.
	Run string `json:"run" required:"true"`
	// The Deployment whose place it takes, if the component has several.
	InsteadOf string `json:"insteadOf"`
}

type clusterEntry struct {
	// The provider that supplies the cluster; by default `embedded` on Linux, and `kind` elsewhere.
	Provider input.Node `json:"provider" form:"provider"`
	// The Kubernetes version, such as `v1.35` or `v1.35.2`. The embedded cluster emulates the three minor versions before its
	// own. On kind, it must be a whole version, and selects the node image.
	Version input.Node `json:"version" form:"scalar"`
	// The number of nodes (1 by default, 32 at most), or a list with one item per node. Embedded nodes are named `node-1`,
	// `node-2` and so on.
	Nodes input.Node `json:"nodes" form:"nodes"`
	// The capacity that each node reports instead of the machine's: `cpu`, `memory`, `ephemeral-storage`, `pods` (110 by
	// default, 250 at most) and extended resources. On kind, only extended resources take effect.
	Capacity input.Node `json:"capacity" form:"variables"`
	// Feature gates to set on every Kubernetes component.
	FeatureGates map[string]bool `json:"featureGates"`
	// Whether pods can connect to addresses outside the cluster.
	Egress bool `json:"egress"`
	// Whether to shorten Kubernetes' built-in waits, which `docs/reference/fidelity.md` lists.
	ShortenWaits bool `json:"shortenWaits"`
	// What the cluster enforces. Whatever you turn off is accepted and ignored, with a `NotEnforced` event.
	Enforce input.Node `json:"enforce" form:"enforce"`
	// Extra API server flags, as a list of `--name=value` or as a mapping. If a flag's name ends in `-file` or `-config` (except
	// `--runtime-config`), its value is a file of yours, which is copied into the cluster. Flags that the cluster depends on are
	// rejected.
	APIServerFlags input.Node `json:"apiServerFlags" form:"settings"`
	// Maps a registry's host to one or more mirror URLs, which are tried before the registry.
	Mirrors input.Node `json:"mirrors" form:"mirrors"`
	// The node image.
	Image string `json:"image"`
	// A kind configuration file, which then defines the nodes and feature gates.
	Config string `json:"config"`
	// The cluster's kubeconfig file. If you set only `context`, your own kubeconfig is used.
	Kubeconfig string `json:"kubeconfig"`
	// The context in the kubeconfig.
	Context string `json:"context"`
	// A shell command that creates the cluster. It must write the kubeconfig to `$KUBECONFIG`, or print it as its last output.
	Create string `json:"create"`
	// A shell command that deletes the cluster.
	Delete string `json:"delete"`
	// The `HOST/PATH` prefix to push built images to. The nodes must be able to pull from it.
	Registry string `json:"registry"`
	// Loads images onto the nodes over SSH instead of pushing them to a `registry`. All its keys are optional, so `{}` is
	// enough.
	SSH *SSH `json:"ssh"`
	// The architecture to build images for, such as `arm64`; by default that of the nodes.
	Architecture string `json:"architecture"`
}

type enforceEntry struct {
	// Whether a container is throttled at its CPU limit.
	CPULimits bool `json:"cpuLimits"`
	// Whether NetworkPolicies drop the connections that they do not allow.
	NetworkPolicies bool `json:"networkPolicies"`
}

type nodeEntry struct {
	// The node's labels.
	Labels input.Node `json:"labels" form:"variables"`
	// The node's taints; each is a mapping, or `key=value:Effect`.
	Taints []input.Node `json:"taints" form:"taint"`
	// Overrides the cluster's `capacity` for this node.
	Capacity input.Node `json:"capacity" form:"variables"`
}

type imageEntry struct {
	// The image name that your manifests use. Without a tag, it matches every tag. For a `stub`, `*` matches every image that
	// has no entry of its own.
	Name string `json:"name" required:"true"`
	// The Go main package to build, as a folder, a file or an import path.
	Go string `json:"go"`
	// The base image, or `scratch` for an empty one. Without `go`, the result is the base image with the changes that the other
	// keys describe.
	Base string `json:"base"`
	// A folder to use as the image's root filesystem.
	Dir string `json:"dir"`
	// A Docker or OCI archive.
	Archive string `json:"archive"`
	// A Dockerfile. If neither docker nor podman answers, seatrial builds it itself.
	Dockerfile string `json:"dockerfile"`
	// Whether the image is a stub: it is not pulled, and its containers run nothing and pass their probes. Stubs work only on
	// the embedded cluster. `false` exempts the image from `*` and `--stub-images`.
	Stub bool `json:"stub"`
	// For `go` and `dir`: the path of the entrypoint. For `go`, the binary is placed there, and the default is `/` followed by
	// the name that `go build` gives it.
	Path string `json:"path"`
	// For `go`: the linker's flags.
	LDFlags string `json:"ldflags"`
	// For `go`: build tags.
	Tags Words `json:"tags" form:"words"`
	// For `go`: environment variables for the build. For the container's, see `containerEnv`.
	Env input.Node `json:"env" form:"variables"`
	// For `go` and `base`: maps a path in the image to the file or folder to copy there, or to a list of them.
	Files input.Node `json:"files" form:"files"`
	// For `go` and `base`: maps the path of a symbolic link in the image to its target.
	Links input.Node `json:"links" form:"links"`
	// For `go` and `base`: the entrypoint as a list, like a Dockerfile's `ENTRYPOINT`. For `go`, the default is the binary.
	Command input.Node `json:"command" form:"command"`
	// For `go` and `base`: the default arguments as a list, like a Dockerfile's `CMD`.
	Cmd input.Node `json:"cmd" form:"command"`
	// For `go` and `base`: the user to run as, such as `65532` or `app:app`.
	User input.Node `json:"user" form:"scalar"`
	// For `go` and `base`: the container's working directory.
	WorkingDir string `json:"workingDir"`
	// For `go` and `base`: the container's environment variables, like a Dockerfile's `ENV`.
	ContainerEnv input.Node `json:"containerEnv" form:"variables"`
	// For `dockerfile`: the build context; by default the Dockerfile's folder.
	Context string `json:"context"`
	// For `dockerfile`: build arguments.
	Args input.Node `json:"args" form:"variables"`
	// For `dockerfile`: the stage to build; by default the last.
	Target string `json:"target"`
	// For `dockerfile`: `seatrial`, `docker` or `podman`. The default is `SEATRIAL_BUILDER`, or else the first of docker and podman
	// that answers, or else seatrial.
	Builder string `json:"builder"`
}

type componentEntry struct {
	// The component's name, as used in `needs`, in profiles and in the output.
	Name string `json:"name" required:"true"`
	// YAML or JSON manifests, as files, folders or URLs. Subfolders are not read.
	Manifests input.Node `json:"manifests" form:"manifests"`
	// A folder with a kustomization.
	Kustomize string `json:"kustomize"`
	// For `kustomize`: changes to make to the kustomization in memory.
	Overrides input.Node `json:"overrides" form:"overrides"`
	// For `kustomize`: `none` lets the kustomization read files outside its folder. The default is `rootOnly`.
	LoadRestrictor string `json:"loadRestrictor" form:"loadRestrictor"`
	// A Helm chart to install as a release.
	Helm input.Node `json:"helm" form:"helm"`
	// A shell command that installs something.
	Run string `json:"run"`
	// For `run`: a shell command that reverses it on uninstall.
	Undo string `json:"undo"`
	// Partial objects, inline or in files, to merge into objects that something else installed.
	Patch input.Node `json:"patch" form:"documents"`
	// A component that is built into seatrial.
	Builtin string `json:"builtin" form:"builtin"`
	// For `builtin`: an upstream release to install instead of the built-in one, such as `v1.19.1`.
	Version string `json:"version"`
	// A shell command that runs on this machine in the place of the component's Deployment, or a mapping. If the component has no
	// Deployment, seatrial adds one whose service account may do anything. It works only on the embedded cluster.
	Host input.Node `json:"host" form:"host"`
	// Components to install first, in addition to the dependencies that seatrial infers.
	Needs input.Node `json:"needs" form:"texts"`
	// The namespace for objects that do not specify one; by default `default`.
	Namespace string `json:"namespace"`
	// Objects that something else creates, which must also be ready. Each item has a `name` or a `selector`.
	Wait input.Node `json:"wait" form:"wait"`
	// Whether to wait until the component's objects are ready. With `false`, they are only applied.
	Ready bool `json:"ready"`
	// How long the component may take to become ready.
	Timeout time.Duration `json:"timeout"`
	// Whether to skip the component, which is useful in a profile.
	Disabled bool `json:"disabled"`
}

type manifestEntry struct {
	// A URL to download.
	URL string `json:"url" required:"true"`
	// The checksum that the download must have. A URL with a checksum is downloaded only once.
	SHA256 input.Node `json:"sha256" form:"scalar"`
}

type overridesEntry struct {
	// New names, tags or digests for images, as in a kustomization.
	Images []types.Image `json:"images"`
	// Keys to set in the kustomization's ConfigMap generators.
	ConfigMaps []input.Node `json:"configMapGenerator" form:"generator"`
	// Keys to set in the kustomization's Secret generators.
	Secrets []input.Node `json:"secretGenerator" form:"generator"`
	// Additional patches, as in a kustomization.
	Patches []types.Patch `json:"patches"`
}

type generatorEntry struct {
	// The generator's name in the kustomization.
	Name string `json:"name" required:"true"`
	// Keys and their values.
	Literals input.Node `json:"literals" form:"variables"`
	// Files, each as `PATH` or `KEY=PATH`.
	Files input.Node `json:"files" form:"texts"`
}

type helmEntry struct {
	// The chart: a local folder or archive, an `oci://` address, an archive's URL, a chart name in `repo`, or
	// `https://REPOSITORY/NAME`.
	Chart string `json:"chart"`
	// A chart repository's URL.
	Repo string `json:"repo"`
	// The chart's version, or a version range; by default the newest.
	Version input.Node `json:"version" form:"scalar"`
	// The release's name; by default the component's name.
	Release string `json:"release"`
	// The release's namespace, which is created if it is missing; by default the component's `namespace`.
	Namespace string `json:"namespace"`
	// Values files and inline values. Later ones override earlier ones.
	Values input.Node `json:"values" form:"documents"`
	// Individual values. In a mapping, the keys are dotted paths and strings stay strings. In a list, each `KEY=VALUE` is parsed
	// like Helm's `--set`.
	Set input.Node `json:"set" form:"settings"`
}

type userEntry struct {
	// The user's name, of up to 64 letters, digits and `._@+-`.
	Name string `json:"name" required:"true"`
	// The user's groups.
	Groups input.Node `json:"groups" form:"texts"`
	// How the user authenticates. The default is a certificate, or a token if the cluster does not issue one.
	Credential string `json:"credential" form:"credential"`
	// The user's permissions. Each item has one of `rules`, `clusterRole` or `role`.
	Roles []input.Node `json:"roles" form:"role"`
}

type roleEntry struct {
	// The namespace in which the permissions apply; by default they apply to the whole cluster.
	Namespace string `json:"namespace"`
	// RBAC rules, as in a Role.
	Rules []input.Node `json:"rules" form:"rule"`
	// A ClusterRole's name.
	ClusterRole string `json:"clusterRole"`
	// The name of a Role in `namespace`.
	Role string `json:"role"`
}

type forwardEntry struct {
	// The target: `NAMESPACE/NAME:PORT` for a Service, `deployment/NAMESPACE/NAME:PORT` or `pod/NAMESPACE/NAME:PORT`.
	To string `json:"to"`
	// The port on 127.0.0.1; by default a free one.
	Local int `json:"local"`
}

type suiteEntry struct {
	// The suite's name, as used in `--suite` and in reports; by default its folder or command.
	Name string `json:"name"`
	// A folder to search for Chainsaw tests, or one test file.
	Chainsaw string `json:"chainsaw"`
	// A shell command, such as `go test` or `pytest`.
	Run string `json:"run"`
	// A folder that holds findings of `seatrial explore`, or is one. Each is replayed as a test, on a cluster of its own.
	Findings string `json:"findings"`
	// Environment variables for the suite's scripts or command.
	Env input.Node `json:"env" form:"variables"`
	// The user to run as, instead of the administrator.
	As string `json:"as"`
	// Shell commands that run before the suite, with its environment variables, for example to install the SDK under test. If
	// one fails, seatrial exits with status 3.
	Setup input.Node `json:"setup" form:"texts"`
	// A profile to apply before the suite runs. The components are updated to match it.
	Profile string `json:"profile"`
	// For `chainsaw`: the Chainsaw configuration file.
	Config string `json:"config"`
	// For `chainsaw`: files for `$values`.
	Values input.Node `json:"values" form:"texts"`
	// For `chainsaw`: a label selector for the tests to run, such as `tier=fast`.
	Selector string `json:"selector"`
	// For `run`: the program and options that run the command and the `setup` commands, such as `bash -eo pipefail -c`; by default
	// `sh -c`.
	Shell string `json:"shell"`
	// For `run`: the programs that seatrial stands in for, in the command and its `setup`: `kind`, `docker` or both.
	Shims input.Node `json:"shims" form:"texts"`
	// For `run`: how long the command may take; by default there is no limit.
	Timeout time.Duration `json:"timeout"`
	// For `run`: whether the command's envtest suites start seatrial's API server, as under `seatrial envtest`.
	Envtest bool `json:"envtest"`
	// For `run`: paths or globs of the JUnit files that the command writes.
	JUnit input.Node `json:"junit" form:"texts"`
}

type resyncEntry struct {
	// The Deployments to restart, as `NAMESPACE/NAME`; by default every Deployment that runs a `go` image and reads from the API
	// server, or if there is none, the one Deployment of the components that reads from it.
	Deployments input.Node `json:"deployments" form:"texts"`
	// The least time that an operator must go without a request to count as settled, up to one minute.
	Quiet time.Duration `json:"quiet"`
	// How long to wait, when an event seems to have been missed, for the operator to act by itself or to undo its change; up to
	// ten minutes.
	Patience time.Duration `json:"patience"`
}

type exploreEntry struct {
	// The operator's Deployments, as `NAMESPACE/NAME`; by default those of `resync`, or else every Deployment that runs a built
	// image and reads from the API server.
	Deployments input.Node `json:"deployments" form:"texts"`
	// Files or folders with sample resources. Each file is a workload. By default, the first of `config/samples`,
	// `deploy/samples` and `samples` that exists.
	Samples input.Node `json:"samples" form:"texts"`
	// A shell command that prints, as YAML or JSON, what the operator keeps outside the cluster. `$NAMESPACE` is the workload's.
	State string `json:"state"`
	// How long the operator gets to put a difference right by itself before that is a finding; up to ten minutes.
	Patience time.Duration `json:"patience"`
	// Findings that do not fail the run.
	Accept []input.Node `json:"accept" form:"accepted"`
}

type acceptedEntry struct {
	// The finding's ID.
	ID string `json:"id" required:"true"`
	// Why it is accepted.
	Reason string `json:"reason" required:"true"`
}
