package config

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"sync"
)

// describedFiles declare the types that seatrial.yaml is decoded into. As in
// Kubernetes' API types, a field's comment is the description of its key.
//
//go:embed shape.go nodes.go providers.go sources.go
var describedFiles embed.FS

// descriptions returns the comments of those types' fields, by TYPE.FIELD.
var descriptions = sync.OnceValue(func() map[string]string {
	comments := map[string]string{}
	// The files are embedded and have been compiled, so reading and parsing them cannot fail.
	entries, _ := describedFiles.ReadDir(".")
	for _, entry := range entries {
		source, _ := describedFiles.ReadFile(entry.Name())
		file, _ := parser.ParseFile(token.NewFileSet(), entry.Name(), source, parser.ParseComments)
		for node := range ast.Preorder(file) {
			if declaration, isType := node.(*ast.TypeSpec); isType {
				addFieldComments(comments, declaration)
			}
		}
	}
	return comments
})

func addFieldComments(comments map[string]string, declaration *ast.TypeSpec) {
	structure, isStruct := declaration.Type.(*ast.StructType)
	if !isStruct {
		return
	}
	for _, field := range structure.Fields.List {
		for _, name := range field.Names {
			comments[declaration.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
		}
	}
}
