# The replies that stand in for a model in demo.yaml. Each agent gives its own in order.
architect:
  - calls:
      - {tool: list_files, arguments: {path: .}}
  - calls:
      - tool: handoff
        arguments:
          reason: The design is settled
          summary: One package with two files. calc.go does the arithmetic, and main.go reads the arguments.
          decisions:
            - {decision: Keep the arithmetic apart from main, rationale: It can then be tested without a process}
            - {decision: Use float64, rationale: "7 divided by 2 should be 3.5"}
            - {decision: Division by zero is an error, rationale: A script must not take +Inf for a result}
          next_steps: [Write calc.go and main.go, Test every operation and both errors]

coder:
  - calls:
      - tool: write_file
        arguments:
          path: go.mod
          content: |
            module calculator

            go 1.21
      - tool: write_file
        arguments:
          path: calc.go
          content: |
            package main

            import "fmt"

            // Calculate applies the named operation to a and b.
            func Calculate(operation string, a, b float64) (float64, error) {
            	switch operation {
            	case "add":
            		return a + b, nil
            	case "subtract":
            		return a - b, nil
            	case "multiply":
            		return a * b, nil
            	case "divide":
            		return a / b, nil
            	}
            	return 0, fmt.Errorf("unknown operation %q", operation)
            }
      - tool: write_file
        arguments:
          path: main.go
          content: |
            // Command calculator does arithmetic on two numbers.
            package main

            import (
            	"errors"
            	"fmt"
            	"os"
            	"strconv"
            )

            func main() {
            	result, err := run(os.Args[1:])
            	if err != nil {
            		fmt.Fprintln(os.Stderr, "calculator:", err)
            		os.Exit(1)
            	}
            	fmt.Println(result)
            }

            func run(args []string) (float64, error) {
            	if len(args) != 3 {
            		return 0, errors.New("usage: calculator add|subtract|multiply|divide A B")
            	}
            	var numbers [2]float64
            	for i, arg := range args[1:] {
            		n, err := strconv.ParseFloat(arg, 64)
            		if err != nil {
            			return 0, fmt.Errorf("%q is not a number", arg)
            		}
            		numbers[i] = n
            	}
            	return Calculate(args[0], numbers[0], numbers[1])
            }
      - tool: write_file
        arguments:
          path: calc_test.go
          content: |
            package main

            import (
            	"strings"
            	"testing"
            )

            func TestOperations(t *testing.T) {
            	for line, want := range map[string]float64{
            		"add 2 3":      5,
            		"subtract 2 3": -1,
            		"multiply 4 3": 12,
            		"divide 7 2":   3.5,
            	} {
            		if got, err := run(strings.Fields(line)); err != nil || got != want {
            			t.Errorf("%s = %v, %v; want %v", line, got, err, want)
            		}
            	}
            }

            func TestErrors(t *testing.T) {
            	for _, line := range []string{"divide 1 0", "power 2 3", "add one 2", "add 1"} {
            		if got, err := run(strings.Fields(line)); err == nil {
            			t.Errorf("%s = %v; want an error", line, got)
            		}
            	}
            }
  - calls:
      - tool: handoff
        arguments:
          reason: Ready to test
          summary: The calculator and its tests are written, and have not been run.
          completed: [Wrote the four operations, Wrote the command line, Wrote the tests]
          important_files: [calc.go, main.go, calc_test.go]
          next_steps: [Run go test]
  - calls:
      - {tool: read_file, arguments: {path: calc.go}}
  - calls:
      - tool: edit_file
        arguments:
          path: calc.go
          old: "\t\treturn a / b, nil"
          new: "\t\tif b == 0 {\n\t\t\treturn 0, fmt.Errorf(\"cannot divide %v by zero\", a)\n\t\t}\n\t\treturn a / b, nil"
  - calls:
      - tool: handoff
        arguments:
          reason: Division by zero is mended
          summary: Calculate now refuses a zero divisor, as the architect decided.
          completed: [Made division by zero an error]
          decisions:
            - {decision: "Check the divisor in Calculate, not in main", rationale: Every caller then gets the error}
          next_steps: [Run go test again]

reporter:
  - calls:
      - {tool: run_command, arguments: {command: go run . divide 7 2}}
      - tool: write_file
        arguments:
          path: README.md
          content: |
            # Calculator

            Adds, subtracts, multiplies or divides two numbers. Division by zero is an error.

                go run . add 2 3
                go run . divide 7 2
                go test ./...
  - calls:
      - tool: finish
        arguments:
          summary: The calculator adds, subtracts, multiplies and divides, and its tests pass.
          completed: [Wrote README.md]
          risks: ["float64 rounds, so add 0.1 0.2 is not exactly 0.3"]
          next_steps: [Accept more than two numbers]
