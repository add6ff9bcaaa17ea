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
// A `doc` tag describes a key, with code between < and >. A `form` tag names the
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
	APIVersion    string       `json:"apiVersion" form:"apiVersion" required:"true" doc:"The file's format"`
	Cluster       input.Node   `json:"cluster" form:"cluster" doc:"The cluster to use; by default an embedded one with one node"`
	Prepare       input.Node   `json:"prepare" form:"texts" doc:"Shell commands that run in order, in the file's folder, before anything is built or rendered. They may write the files that other keys name. One that fails exits 3"`
	Images        []input.Node `json:"images" form:"image" doc:"Images to build or to stub. Each has one of <go>, <base>, <dir>, <archive>, <dockerfile> and <stub>; <go> may also have a <base>"`
	Components    []input.Node `json:"components" form:"component" doc:"What to install. Each has one of <manifests>, <kustomize>, <helm>, <run>, <patch> and <builtin>"`
	Users         []input.Node `json:"users" form:"user" doc:"Users with limited rights, as whom tests can act"`
	Hosts         input.Node   `json:"hosts" form:"hosts" doc:"Host names for tests: a mapping from a name or <*.pattern> to <node> or a Service's <NAMESPACE/NAME>, or a list of names for <node>. <false> leaves commands' proxy variables alone"`
	Forward       input.Node   `json:"forward" form:"forwards" doc:"Ports on 127.0.0.1 that lead into the cluster, by name. Each is a mapping, or its <to> alone"`
	Tests         []input.Node `json:"tests" form:"suite" doc:"Suites, which run in order; by default the Chainsaw tests beneath the folder. Each has <chainsaw> or <run>"`
	FailOnRestart bool         `json:"failOnRestart" doc:"Whether a component's restart fails the run; by default it is a warning"`
	Resync        input.Node   `json:"resync" form:"resync" doc:"Settings for <--check-resync>"`
	VarFiles      input.Node   `json:"varFiles" form:"texts" doc:"TOML or <.env> files with values for <${NAME}>"`
	Profiles      input.Node   `json:"profiles" form:"profiles" doc:"Named changes to this file, which <--profile> or a suite's <profile> lays over it"`
}

type clusterEntry struct {
	Provider       input.Node      `json:"provider" form:"provider" doc:"What makes the cluster; by default <embedded> on Linux, and <kind> elsewhere"`
	Version        input.Node      `json:"version" form:"scalar" doc:"Kubernetes' version, such as <v1.34.3>. It picks kind's node image; the embedded cluster refuses any but its own"`
	Nodes          input.Node      `json:"nodes" form:"nodes" doc:"A count up to 32, or a list with an item for each node; by default 1. Embedded ones are named <node-1> and so on"`
	Capacity       input.Node      `json:"capacity" form:"variables" doc:"What each node reports, in place of the machine's: <cpu>, <memory>, <ephemeral-storage>, <pods> (110; at most 250) and extended resources. On kind only the last count"`
	FeatureGates   map[string]bool `json:"featureGates" doc:"Feature gates, which are set on every part of Kubernetes"`
	Egress         bool            `json:"egress" doc:"Whether pods reach the outside"`
	ShortenWaits   bool            `json:"shortenWaits" doc:"<false> turns off every shortening of Kubernetes' waits; <docs/reference/fidelity.md> lists them"`
	APIServerFlags input.Node      `json:"apiServerFlags" form:"settings" doc:"A list of <--name=value>, or a mapping. A flag that ends in <-file> or <-config>, but for <--runtime-config>, names a file of yours, which is copied in. Flags that the cluster relies on are refused"`
	Mirrors        input.Node      `json:"mirrors" form:"mirrors" doc:"For a registry's host, one or more URLs to pull from first"`
	Image          string          `json:"image" doc:"The node image"`
	Config         string          `json:"config" doc:"A configuration file of kind's own, which then decides the nodes and gates"`
	Kubeconfig     string          `json:"kubeconfig" doc:"The cluster's kubeconfig file; with only a <context>, your own is read"`
	Context        string          `json:"context" doc:"The context in the kubeconfig"`
	Create         string          `json:"create" doc:"A shell command that makes the cluster, and writes its kubeconfig to <$KUBECONFIG> or prints it last"`
	Delete         string          `json:"delete" doc:"A shell command that deletes the cluster"`
	Registry       string          `json:"registry" doc:"The <HOST/PATH> to push images beneath, which the nodes pull from"`
	SSH            *SSH            `json:"ssh" doc:"In place of <registry>, loads images onto the nodes over SSH. <{}> will do"`
	Architecture   string          `json:"architecture" doc:"What to build for, such as <arm64>; by default the nodes' architecture"`
}

type nodeEntry struct {
	Labels   input.Node   `json:"labels" form:"variables" doc:"The node's labels"`
	Taints   []input.Node `json:"taints" form:"taint" doc:"The node's taints; each is a mapping, or <key=value:Effect>"`
	Capacity input.Node   `json:"capacity" form:"variables" doc:"Changes to the cluster's <capacity> for this node"`
}

type imageEntry struct {
	Name         string     `json:"name" required:"true" doc:"The name as the manifests spell it. With no tag it stands for every tag; with a tag, for that one alone. For <stub>, <*> is every image that has no entry"`
	Go           string     `json:"go" doc:"A main package: a folder, a file or an import path"`
	Base         string     `json:"base" doc:"The image beneath <go> and <files>, or <scratch> for none. With no <go>, the image is this one with the changes that the other keys make"`
	Dir          string     `json:"dir" doc:"A folder that is the root filesystem"`
	Archive      string     `json:"archive" doc:"A Docker or OCI archive"`
	Dockerfile   string     `json:"dockerfile" doc:"A Dockerfile, for docker or podman to build"`
	Stub         bool       `json:"stub" doc:"Whether its containers run nothing and pass their probes, with no pull; only on the embedded cluster. <false> exempts the image from <*> and <--stub-images>"`
	Path         string     `json:"path" doc:"For <go> and <dir>: the entrypoint. For <go>, also where the binary goes; by default </> and the name that <go build> gives it"`
	LDFlags      string     `json:"ldflags" doc:"For <go>: the linker's flags"`
	Tags         Words      `json:"tags" form:"words" doc:"For <go>: build tags"`
	Env          input.Node `json:"env" form:"variables" doc:"For <go>: variables of the build, not of the container"`
	Files        input.Node `json:"files" form:"files" doc:"For <go> and <base>: for a path in the image, the file or folder of the project that goes there, or a list of them"`
	Links        input.Node `json:"links" form:"links" doc:"For <go> and <base>: for a path in the image, the target of a symbolic link to make there"`
	Command      input.Node `json:"command" form:"command" doc:"For <go> and <base>: the entrypoint, as a list; a Dockerfile's <ENTRYPOINT>. For <go>, by default the binary"`
	Cmd          input.Node `json:"cmd" form:"command" doc:"For <go> and <base>: default arguments, as a list; a Dockerfile's <CMD>"`
	User         input.Node `json:"user" form:"scalar" doc:"For <go> and <base>: the user to run as, such as <65532> or <app:app>"`
	WorkingDir   string     `json:"workingDir" doc:"For <go> and <base>: the folder to start in"`
	ContainerEnv input.Node `json:"containerEnv" form:"variables" doc:"For <go> and <base>: variables of the container, as a Dockerfile's <ENV>"`
	Context      string     `json:"context" doc:"For <dockerfile>: the folder to build in; by default the Dockerfile's"`
	Args         input.Node `json:"args" form:"variables" doc:"For <dockerfile>: build arguments"`
}

type componentEntry struct {
	Name           string        `json:"name" required:"true" doc:"The name that <needs>, profiles and the output use"`
	Manifests      input.Node    `json:"manifests" form:"manifests" doc:"Files, folders (without their subfolders) and URLs of YAML or JSON"`
	Kustomize      string        `json:"kustomize" doc:"A folder with a kustomization"`
	Overrides      input.Node    `json:"overrides" form:"overrides" doc:"For <kustomize>: changes to the kustomization as it is read"`
	LoadRestrictor string        `json:"loadRestrictor" form:"loadRestrictor" doc:"For <kustomize>: <none> lets a kustomization read files above its folder; by default <rootOnly>"`
	Helm           input.Node    `json:"helm" form:"helm" doc:"A chart, installed as a release"`
	Run            string        `json:"run" doc:"A shell command that installs something"`
	Undo           string        `json:"undo" doc:"For <run>: a shell command that takes it back"`
	Patch          input.Node    `json:"patch" form:"documents" doc:"Partial objects, in place or in files, to merge into what someone else installed"`
	Builtin        string        `json:"builtin" form:"builtin" doc:"A component that seatrial holds"`
	Version        string        `json:"version" doc:"For <builtin>: an upstream release to install in its place, such as <v1.19.1>"`
	Needs          input.Node    `json:"needs" form:"texts" doc:"Components to install first, beyond those that are inferred"`
	Namespace      string        `json:"namespace" doc:"The namespace of the objects that name none; by default <default>"`
	Wait           input.Node    `json:"wait" form:"wait" doc:"Objects that something else creates, and that must be ready too. Each has a <name> or a <selector>"`
	Ready          bool          `json:"ready" doc:"Whether to wait until its objects are ready; <false> only applies them"`
	Timeout        time.Duration `json:"timeout" doc:"How long it may take to become ready"`
	Disabled       bool          `json:"disabled" doc:"Whether to leave it out; useful in a profile"`
}

type manifestEntry struct {
	URL    string     `json:"url" required:"true" doc:"A URL to download"`
	SHA256 input.Node `json:"sha256" form:"scalar" doc:"The checksum that it must have; it is then fetched once"`
}

type overridesEntry struct {
	Images     []types.Image `json:"images" doc:"Other names, tags or digests for images, as in a kustomization"`
	ConfigMaps []input.Node  `json:"configMapGenerator" form:"generator" doc:"Keys to set in the kustomization's generators of ConfigMaps"`
	Secrets    []input.Node  `json:"secretGenerator" form:"generator" doc:"Keys to set in the kustomization's generators of Secrets"`
	Patches    []types.Patch `json:"patches" doc:"Further patches, as in a kustomization"`
}

type generatorEntry struct {
	Name     string     `json:"name" required:"true" doc:"The generator's name in the kustomization"`
	Literals input.Node `json:"literals" form:"variables" doc:"Keys and their values"`
	Files    input.Node `json:"files" form:"texts" doc:"Files, each as <PATH> or <KEY=PATH>"`
}

type helmEntry struct {
	Chart     string     `json:"chart" doc:"A folder or archive, an <oci://> address, an archive's URL, a name in <repo>, or <https://REPOSITORY/NAME>"`
	Repo      string     `json:"repo" doc:"A chart repository's URL"`
	Version   input.Node `json:"version" form:"scalar" doc:"A version or a range; by default the newest"`
	Release   string     `json:"release" doc:"The release's name; by default the component's"`
	Namespace string     `json:"namespace" doc:"The release's namespace, which is created if it is missing; by default the component's"`
	Values    input.Node `json:"values" form:"documents" doc:"Files and mappings of values; later ones win"`
	Set       input.Node `json:"set" form:"settings" doc:"A mapping of dotted keys, whose texts stay as they are, or a list of <KEY=VALUE> as for Helm's <--set>"`
}

type userEntry struct {
	Name       string       `json:"name" required:"true" doc:"Up to 64 letters, digits and <._@+->"`
	Groups     input.Node   `json:"groups" form:"texts" doc:"The user's groups"`
	Credential string       `json:"credential" form:"credential" doc:"How the user logs in; by default in the first way that the cluster allows"`
	Roles      []input.Node `json:"roles" form:"role" doc:"The user's rights. Each has one of <rules>, <clusterRole> and <role>"`
}

type roleEntry struct {
	Namespace   string       `json:"namespace" doc:"Where the rights hold; by default in the whole cluster"`
	Rules       []input.Node `json:"rules" form:"rule" doc:"Rules, as in a Role"`
	ClusterRole string       `json:"clusterRole" doc:"A ClusterRole's name"`
	Role        string       `json:"role" doc:"The name of a Role in <namespace>"`
}

type forwardEntry struct {
	To    string `json:"to" doc:"A Service's <NAMESPACE/NAME:PORT>, or the same after <deployment/> or <pod/>"`
	Local int    `json:"local" doc:"The port on 127.0.0.1; by default a free one"`
}

type suiteEntry struct {
	Name     string        `json:"name" doc:"The name for <--suite> and the reports; by default the folder or the command"`
	Chainsaw string        `json:"chainsaw" doc:"A folder to search for Chainsaw tests, or one test file"`
	Run      string        `json:"run" doc:"A shell command, such as <go test> or <pytest>"`
	Env      input.Node    `json:"env" form:"variables" doc:"Variables for the suite's scripts or command"`
	As       string        `json:"as" doc:"The user to run as, in place of the administrator"`
	Setup    input.Node    `json:"setup" form:"texts" doc:"Shell commands to run first, with the suite's variables, such as to install the SDK under test. One that fails exits 3"`
	Profile  string        `json:"profile" doc:"A profile to bring the components to first"`
	Config   string        `json:"config" doc:"For <chainsaw>: its configuration file"`
	Values   input.Node    `json:"values" form:"texts" doc:"For <chainsaw>: files for <$values>"`
	Selector string        `json:"selector" doc:"For <chainsaw>: a label selector for the tests to run, such as <tier=fast>"`
	Timeout  time.Duration `json:"timeout" doc:"For <run>: how long it may take; by default there is no limit"`
	JUnit    input.Node    `json:"junit" form:"texts" doc:"For <run>: paths or globs of the JUnit files that it writes"`
}

type resyncEntry struct {
	Deployments input.Node    `json:"deployments" form:"texts" doc:"The operators, as <NAMESPACE/NAME>; by default each Deployment that runs a <go> image and reads from the API server"`
	Quiet       time.Duration `json:"quiet" doc:"How long an operator must make no request to count as done, up to a minute"`
}
