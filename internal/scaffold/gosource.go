package scaffold

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

var (
	apiPackage = regexp.MustCompile(`/v\d+((alpha|beta)\d+)?$`)
	cloudSDK   = regexp.MustCompile(`^(github\.com/(aws/aws-sdk-go|Azure/azure-sdk-for-go)|cloud\.google\.com/go|google\.golang\.org/api/)`)
	// These find writes to the API server, through a client library or plain HTTP.
	createCall    = regexp.MustCompile(`\.(Create|Apply|CreateOr\w+|Post)\(|client\.Apply|MethodPost|"POST"|apply-patch|[fF]inalizer`)
	anyStatusCall = regexp.MustCompile(`\.Status\(\)|(Update|Patch|Apply)Status|/status\b|[^:]"status\\?"|` +
		`\.Status(\.\w+)* = |patch\.New\w*(Helper|Patcher)`)
	commentLine = regexp.MustCompile(`(?m)^\s*//.*$`)
	ownerCall   = regexp.MustCompile(`[oO]wnerReference|SetControllerReference|NewControllerRef`)
	statusCall  = regexp.MustCompile(`Status\(\)\.\s*(Update|Patch|Apply)\(`)
	// readingCall matches the names of functions that only read or log.
	readingCall = regexp.MustCompile(`^(FromContext|With\w+|V|Info|Debug|Error|Errorf|Print\w*|` +
		`Sprintf|String|Get|List|IgnoreNotFound|IsNotFound)$`)
	featureSwitch  = regexp.MustCompile(`(?i)feature|gate|enable|experimental`)
	reconcilerName = regexp.MustCompile(`^(?:New)?(\w*)(?:Reconciler|Controller)$`)
	// Code in these folders is not the operator.
	notForOperator = []string{"test", "tests", "e2e", "hack", "examples", "example", "docs", "tools", "mocks"}
)

// goSource is what can be told from the operator's Go code without compiling it.
type goSource struct {
	isGo bool
	// controllers has the controller-runtime controllers, by the kind that each reconciles.
	controllers map[string]controller
	// gated has the kinds, in lower case, whose controllers are set up only if a feature is on.
	gated []string
	// foreignKinds has the types of other modules' APIs that the code makes values of, by their packages.
	foreignKinds map[string][]string
	// creates says that the code creates objects or sets finalizers.
	creates      bool
	writesStatus bool
	setsOwners   bool
	callsCloud   bool
}

// controller is what a kind's controller does, as far as its own file shows.
type controller struct {
	// isIdle says that its Reconcile only reads and logs, as in a fresh scaffold.
	isIdle       bool
	writesStatus bool
	owns         []string
}

// controllerSet gathers the methods of one package, by their receivers.
type controllerSet struct {
	setUps []controllerSetUp
	isIdle map[string]bool
}

type controllerSetUp struct {
	receiver, kind string
	controller
}

func (r *repository) readGoSource() goSource {
	const maxDepth = 8
	source := goSource{controllers: map[string]controller{}, foreignKinds: map[string][]string{}}
	module := modfile.ModulePath([]byte(r.text("go.mod")))
	r.walk(".", maxDepth, func(dir string) bool {
		if slices.Contains(notForOperator, path.Base(dir)) {
			return false
		}
		set := &controllerSet{isIdle: map[string]bool{}}
		for _, entry := range r.list(dir) {
			if name := entry.Name(); path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(name, "zz_") {
				source.readFile(r.text(path.Join(dir, name)), module, set)
			}
		}
		for _, setUp := range set.setUps {
			setUp.isIdle = set.isIdle[setUp.receiver]
			// Of several controllers for a kind, the one that owns most is the main one.
			if other, has := source.controllers[setUp.kind]; !has || other.isIdle || len(setUp.owns) > len(other.owns) {
				source.controllers[setUp.kind] = setUp.controller
			}
		}
		return true
	})
	return source
}

func (s *goSource) readFile(text, module string, set *controllerSet) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	s.isGo = true
	// Kubebuilder's markers name a status and finalizers whatever the code does.
	text = commentLine.ReplaceAllString(text, "")
	s.creates = s.creates || createCall.MatchString(text)
	s.writesStatus = s.writesStatus || anyStatusCall.MatchString(text)
	s.setsOwners = s.setsOwners || ownerCall.MatchString(text)
	foreign := map[string]string{}
	for _, imported := range file.Imports {
		name, _ := strconv.Unquote(imported.Path.Value)
		s.callsCloud = s.callsCloud || cloudSDK.MatchString(name)
		if !apiPackage.MatchString(name) || strings.HasPrefix(name, "k8s.io/api") || strings.HasPrefix(name, module+"/") {
			continue
		}
		if imported.Name != nil {
			foreign[imported.Name.Name] = name
		} else {
			foreign[path.Base(name)] = name
		}
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			set.readFunction(node, statusCall.MatchString(text))
		case *ast.IfStmt:
			s.gated = append(s.gated, gatedKinds(node)...)
		case *ast.CompositeLit:
			alias, kind := typeName(node)
			if from := foreign[alias]; from != "" && !slices.Contains(s.foreignKinds[from], kind) {
				s.foreignKinds[from] = append(s.foreignKinds[from], kind)
			}
		}
	}
}

// readFunction notes `For(&Kind{})`, and a Reconcile that only reads and logs.
func (set *controllerSet) readFunction(function *ast.FuncDecl, fileWritesStatus bool) {
	receiver := ""
	if function.Recv != nil && len(function.Recv.List) > 0 {
		_, receiver = typeName(function.Recv.List[0].Type)
	}
	isIdle, isWebhook := true, false
	setUp := controllerSetUp{receiver: receiver, controller: controller{writesStatus: fileWritesStatus}}
	for node := range ast.Preorder(function) {
		call, isCall := node.(*ast.CallExpr)
		if !isCall {
			continue
		}
		_, name := typeName(call.Fun)
		isIdle = isIdle && readingCall.MatchString(name)
		isWebhook = isWebhook || strings.Contains(name, "WebhookManagedBy")
		if len(call.Args) == 0 {
			continue
		}
		alias, kind := typeName(call.Args[0])
		switch {
		case alias != "" && name == "For":
			setUp.kind = kind
		case alias != "" && name == "Owns":
			setUp.owns = append(setUp.owns, kind)
		}
	}
	if setUp.kind != "" && !isWebhook {
		set.setUps = append(set.setUps, setUp)
	}
	if function.Name.Name == "Reconcile" {
		set.isIdle[receiver] = isIdle
	}
}

// gatedKinds reads `if features.Enabled(…) { NewWidgetReconciler(…).SetupWithManager(…) }` and its like.
func gatedKinds(statement *ast.IfStmt) []string {
	namesIn := func(root ast.Node) []string {
		var names []string
		for node := range ast.Preorder(root) {
			if identifier, isIdentifier := node.(*ast.Ident); isIdentifier {
				names = append(names, identifier.Name)
			}
		}
		return names
	}
	if !slices.ContainsFunc(namesIn(statement.Cond), featureSwitch.MatchString) {
		return nil
	}
	names := namesIn(statement.Body)
	if !slices.Contains(names, "SetupWithManager") {
		return nil
	}
	var kinds []string
	for i, name := range names {
		match := reconcilerName.FindStringSubmatch(name)
		switch {
		case match != nil && match[1] != "":
			kinds = append(kinds, strings.ToLower(match[1]))
		// In widget.Reconciler, the package names the kind.
		case match != nil && i > 0:
			kinds = append(kinds, strings.ToLower(names[i-1]))
		}
	}
	return kinds
}

// typeName returns the parts of a name such as v1.Widget, also from within &v1.Widget{}, new(v1.Widget) or *Widget.
func typeName(expression ast.Expr) (qualifier, name string) {
	switch e := expression.(type) {
	case *ast.Ident:
		return "", e.Name
	case *ast.SelectorExpr:
		_, qualifier = typeName(e.X)
		return qualifier, e.Sel.Name
	case *ast.StarExpr:
		return typeName(e.X)
	case *ast.UnaryExpr:
		return typeName(e.X)
	case *ast.CompositeLit:
		return typeName(e.Type)
	case *ast.CallExpr:
		if _, function := typeName(e.Fun); function == "new" && len(e.Args) == 1 {
			return typeName(e.Args[0])
		}
	}
	return "", ""
}
