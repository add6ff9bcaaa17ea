// Package work has a function for each way in which coverage could be lost.
package work

import "fmt"

func InJob()             { fmt.Println("job") }
func BeforeTermination() { fmt.Println("term") }
func BeforeRestart()     { fmt.Println("crash") }
func AtTheEnd()          { fmt.Println("last") }
func OnlyInUnitTests()   { fmt.Println("unit") }
