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
	"builtin":        {choice{CertManager}},
	"credential":     {choice{Certificate, Token}},
	"loadRestrictor": {choice{LoadAnywhere, LoadRootOnly, "LoadRestrictionsNone", "LoadRestrictionsRootOnly"}},
	"effect":         {choice(taintEffects)},

	"cluster":   {defaultCluster},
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
	"profiles":  {map[string]profile{}},
}

var (
	defaultCluster   = clusterEntry{Egress: true, ShortenWaits: true}
	defaultComponent = componentEntry{Ready: true, Timeout: 2 * time.Minute}
	defaultResync    = resyncEntry{Quiet: 500 * time.Millisecond}
)

type fileEntry struct {
	// The file's format.
	APIVersion string `json:"apiVersion" form:"apiVersion" required:"true"`
	// The cluster to use; by default an embedded one with one node.
	Cluster input.Node `json:"cluster" form:"cluster"`
	// Shell commands that run in order, in the file's folder, before anything is built or rendered. They may write the files
	// that other keys name. One that fails exits 3.
	Prepare input.Node `json:"prepare" form:"texts"`
	// Images to build or to stub. Each has one of `go`, `base`, `dir`, `archive`, `dockerfile` and `stub`; `go` may also
	// have a `base`.
	Images []input.Node `json:"images" form:"image"`
	// What to install. Each has one of `manifests`, `kustomize`, `helm`, `run`, `patch` and `builtin`.
	Components []input.Node `json:"components" form:"component"`
	// Users with limited rights, as whom tests can act.
	Users []input.Node `json:"users" form:"user"`
	// Host names for tests: a mapping from a name or `*.pattern` to `node` or a Service's `NAMESPACE/NAME`, or a list of
	// names for `node`. `false` leaves commands' proxy variables alone.
	Hosts input.Node `json:"hosts" form:"hosts"`
	// Ports on 127.0.0.1 that lead into the cluster, by name. Each is a mapping, or its `to` alone.
	Forward input.Node `json:"forward" form:"forwards"`
	// Suites, which run in order; by default the Chainsaw tests beneath the folder. Each has `chainsaw` or `run`.
	Tests []input.Node `json:"tests" form:"suite"`
	// Whether a component's restart fails the run; by default it is a warning.
	FailOnRestart bool `json:"failOnRestart"`
	// Settings for `--check-resync`.
	Resync input.Node `json:"resync" form:"resync"`
	// TOML or `.env` files with values for `${NAME}`.
	VarFiles input.Node `json:"varFiles" form:"texts"`
	// Named changes to this file, which `--profile` or a suite's `profile` lays over it.
	Profiles input.Node `json:"profiles" form:"profiles"`
}

type clusterEntry struct {
	// What makes the cluster; by default `embedded` on Linux, and `kind` elsewhere.
	Provider input.Node `json:"provider" form:"provider"`
	// Kubernetes' version, such as `v1.34.3`. It picks kind's node image; the embedded cluster refuses any but its own.
	Version input.Node `json:"version" form:"scalar"`
	// A count up to 32, or a list with an item for each node; by default 1. Embedded ones are named `node-1` and so on.
	Nodes input.Node `json:"nodes" form:"nodes"`
	// What each node reports, in place of the machine's: `cpu`, `memory`, `ephemeral-storage`, `pods` (110; at most 250) and
	// extended resources. On kind only the last count.
	Capacity input.Node `json:"capacity" form:"variables"`
	// Feature gates, which are set on every part of Kubernetes.
	FeatureGates map[string]bool `json:"featureGates"`
	// Whether pods reach the outside.
	Egress bool `json:"egress"`
	// `false` turns off every shortening of Kubernetes' waits; `docs/reference/fidelity.md` lists them.
	ShortenWaits bool `json:"shortenWaits"`
	// A list of `--name=value`, or a mapping. A flag that ends in `-file` or `-config`, but for `--runtime-config`, names a
	// file of yours, which is copied in. Flags that the cluster relies on are refused.
	APIServerFlags input.Node `json:"apiServerFlags" form:"settings"`
	// For a registry's host, one or more URLs to pull from first.
	Mirrors input.Node `json:"mirrors" form:"mirrors"`
	// The node image.
	Image string `json:"image"`
	// A configuration file of kind's own, which then decides the nodes and gates.
	Config string `json:"config"`
	// The cluster's kubeconfig file; with only a `context`, your own is read.
	Kubeconfig string `json:"kubeconfig"`
	// The context in the kubeconfig.
	Context string `json:"context"`
	// A shell command that makes the cluster, and writes its kubeconfig to `$KUBECONFIG` or prints it last.
	Create string `json:"create"`
	// A shell command that deletes the cluster.
	Delete string `json:"delete"`
	// The `HOST/PATH` to push images beneath, which the nodes pull from.
	Registry string `json:"registry"`
	// In place of `registry`, loads images onto the nodes over SSH. `{}` will do.
	SSH *SSH `json:"ssh"`
	// What to build for, such as `arm64`; by default the nodes' architecture.
	Architecture string `json:"architecture"`
}

type nodeEntry struct {
	// The node's labels.
	Labels input.Node `json:"labels" form:"variables"`
	// The node's taints; each is a mapping, or `key=value:Effect`.
	Taints []input.Node `json:"taints" form:"taint"`
	// Changes to the cluster's `capacity` for this node.
	Capacity input.Node `json:"capacity" form:"variables"`
}

type imageEntry struct {
	// The name as the manifests spell it. With no tag it stands for every tag; with a tag, for that one alone. For `stub`,
	// `*` is every image that has no entry.
	Name string `json:"name" required:"true"`
	// A main package: a folder, a file or an import path.
	Go string `json:"go"`
	// The image beneath `go` and `files`, or `scratch` for none. With no `go`, the image is this one with the changes that
	// the other keys make.
	Base string `json:"base"`
	// A folder that is the root filesystem.
	Dir string `json:"dir"`
	// A Docker or OCI archive.
	Archive string `json:"archive"`
	// A Dockerfile, for docker or podman to build.
	Dockerfile string `json:"dockerfile"`
	// Whether its containers run nothing and pass their probes, with no pull; only on the embedded cluster. `false` exempts
	// the image from `*` and `--stub-images`.
	Stub bool `json:"stub"`
	// For `go` and `dir`: the entrypoint. For `go`, also where the binary goes; by default `/` and the name that `go build`
	// gives it.
	Path string `json:"path"`
	// For `go`: the linker's flags.
	LDFlags string `json:"ldflags"`
	// For `go`: build tags.
	Tags Words `json:"tags" form:"words"`
	// For `go`: variables of the build, not of the container.
	Env input.Node `json:"env" form:"variables"`
	// For `go` and `base`: for a path in the image, the file or folder of the project that goes there, or a list of them.
	Files input.Node `json:"files" form:"files"`
	// For `go` and `base`: for a path in the image, the target of a symbolic link to make there.
	Links input.Node `json:"links" form:"links"`
	// For `go` and `base`: the entrypoint, as a list; a Dockerfile's `ENTRYPOINT`. For `go`, by default the binary.
	Command input.Node `json:"command" form:"command"`
	// For `go` and `base`: default arguments, as a list; a Dockerfile's `CMD`.
	Cmd input.Node `json:"cmd" form:"command"`
	// For `go` and `base`: the user to run as, such as `65532` or `app:app`.
	User input.Node `json:"user" form:"scalar"`
	// For `go` and `base`: the folder to start in.
	WorkingDir string `json:"workingDir"`
	// For `go` and `base`: variables of the container, as a Dockerfile's `ENV`.
	ContainerEnv input.Node `json:"containerEnv" form:"variables"`
	// For `dockerfile`: the folder to build in; by default the Dockerfile's.
	Context string `json:"context"`
	// For `dockerfile`: build arguments.
	Args input.Node `json:"args" form:"variables"`
}

type componentEntry struct {
	// The name that `needs`, profiles and the output use.
	Name string `json:"name" required:"true"`
	// Files, folders (without their subfolders) and URLs of YAML or JSON.
	Manifests input.Node `json:"manifests" form:"manifests"`
	// A folder with a kustomization.
	Kustomize string `json:"kustomize"`
	// For `kustomize`: changes to the kustomization as it is read.
	Overrides input.Node `json:"overrides" form:"overrides"`
	// For `kustomize`: `none` lets a kustomization read files above its folder; by default `rootOnly`.
	LoadRestrictor string `json:"loadRestrictor" form:"loadRestrictor"`
	// A chart, installed as a release.
	Helm input.Node `json:"helm" form:"helm"`
	// A shell command that installs something.
	Run string `json:"run"`
	// For `run`: a shell command that takes it back.
	Undo string `json:"undo"`
	// Partial objects, in place or in files, to merge into what someone else installed.
	Patch input.Node `json:"patch" form:"documents"`
	// A component that seatrial holds.
	Builtin string `json:"builtin" form:"builtin"`
	// For `builtin`: an upstream release to install in its place, such as `v1.19.1`.
	Version string `json:"version"`
	// Components to install first, beyond those that are inferred.
	Needs input.Node `json:"needs" form:"texts"`
	// The namespace of the objects that name none; by default `default`.
	Namespace string `json:"namespace"`
	// Objects that something else creates, and that must be ready too. Each has a `name` or a `selector`.
	Wait input.Node `json:"wait" form:"wait"`
	// Whether to wait until its objects are ready; `false` only applies them.
	Ready bool `json:"ready"`
	// How long it may take to become ready.
	Timeout time.Duration `json:"timeout"`
	// Whether to leave it out; useful in a profile.
	Disabled bool `json:"disabled"`
}

type manifestEntry struct {
	// A URL to download.
	URL string `json:"url" required:"true"`
	// The checksum that it must have; it is then fetched once.
	SHA256 input.Node `json:"sha256" form:"scalar"`
}

type overridesEntry struct {
	// Other names, tags or digests for images, as in a kustomization.
	Images []types.Image `json:"images"`
	// Keys to set in the kustomization's generators of ConfigMaps.
	ConfigMaps []input.Node `json:"configMapGenerator" form:"generator"`
	// Keys to set in the kustomization's generators of Secrets.
	Secrets []input.Node `json:"secretGenerator" form:"generator"`
	// Further patches, as in a kustomization.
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
	// A folder or archive, an `oci://` address, an archive's URL, a name in `repo`, or `https://REPOSITORY/NAME`.
	Chart string `json:"chart"`
	// A chart repository's URL.
	Repo string `json:"repo"`
	// A version or a range; by default the newest.
	Version input.Node `json:"version" form:"scalar"`
	// The release's name; by default the component's.
	Release string `json:"release"`
	// The release's namespace, which is created if it is missing; by default the component's.
	Namespace string `json:"namespace"`
	// Files and mappings of values; later ones win.
	Values input.Node `json:"values" form:"documents"`
	// A mapping of dotted keys, whose texts stay as they are, or a list of `KEY=VALUE` as for Helm's `--set`.
	Set input.Node `json:"set" form:"settings"`
}

type userEntry struct {
	// Up to 64 letters, digits and `._@+-`.
	Name string `json:"name" required:"true"`
	// The user's groups.
	Groups input.Node `json:"groups" form:"texts"`
	// How the user logs in; by default in the first way that the cluster allows.
	Credential string `json:"credential" form:"credential"`
	// The user's rights. Each has one of `rules`, `clusterRole` and `role`.
	Roles []input.Node `json:"roles" form:"role"`
}

type roleEntry struct {
	// Where the rights hold; by default in the whole cluster.
	Namespace string `json:"namespace"`
	// Rules, as in a Role.
	Rules []input.Node `json:"rules" form:"rule"`
	// A ClusterRole's name.
	ClusterRole string `json:"clusterRole"`
	// The name of a Role in `namespace`.
	Role string `json:"role"`
}

type forwardEntry struct {
	// A Service's `NAMESPACE/NAME:PORT`, or the same after `deployment/` or `pod/`.
	To string `json:"to"`
	// The port on 127.0.0.1; by default a free one.
	Local int `json:"local"`
}

type suiteEntry struct {
	// The name for `--suite` and the reports; by default the folder or the command.
	Name string `json:"name"`
	// A folder to search for Chainsaw tests, or one test file.
	Chainsaw string `json:"chainsaw"`
	// A shell command, such as `go test` or `pytest`.
	Run string `json:"run"`
	// Variables for the suite's scripts or command.
	Env input.Node `json:"env" form:"variables"`
	// The user to run as, in place of the administrator.
	As string `json:"as"`
	// Shell commands to run first, with the suite's variables, such as to install the SDK under test. One that fails exits
	// 3.
	Setup input.Node `json:"setup" form:"texts"`
	// A profile to bring the components to first.
	Profile string `json:"profile"`
	// For `chainsaw`: its configuration file.
	Config string `json:"config"`
	// For `chainsaw`: files for `$values`.
	Values input.Node `json:"values" form:"texts"`
	// For `chainsaw`: a label selector for the tests to run, such as `tier=fast`.
	Selector string `json:"selector"`
	// For `run`: how long it may take; by default there is no limit.
	Timeout time.Duration `json:"timeout"`
	// For `run`: paths or globs of the JUnit files that it writes.
	JUnit input.Node `json:"junit" form:"texts"`
}

type resyncEntry struct {
	// The operators, as `NAMESPACE/NAME`; by default each Deployment that runs a `go` image and reads from the API server.
	Deployments input.Node `json:"deployments" form:"texts"`
	// How long an operator must make no request to count as done, up to a minute.
	Quiet time.Duration `json:"quiet"`
}
