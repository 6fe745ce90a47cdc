package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
)

type opcode uint8

// In the comments, a, b and c are registers.
const (
	move     opcode = iota // a = b
	constant               // a = constant number b
	add                    // a = b + c, which joins strings
	subtract
	multiply
	divide
	modulo
	jump        // to instruction c
	unlessLess  // a < b, jump to c
	unlessEqual // a == b, jump to c
	newTable
	get // a = b[c]
	set // a[b] = c
	newCell
	getCell  // a = *b
	setCell  // *a = b
	captured // a = cell number b of the running closure
	closure  // a = function number b, with the cells from register c on
	call     // b = a(a+1, ...)
	leave    // with the result a
	length
	text
	root
)

type instruction struct {
	op      opcode
	a, b, c uint16
}

type function struct {
	code             []instruction
	registers, cells int
}

// A literal is a float64, a string, a *function or nil.
type literal any

type program struct {
	constants []literal
	functions []*function
	main      int // among the constants
}

var (
	operators = map[token.Token]opcode{token.ADD: add, token.SUB: subtract, token.MUL: multiply, token.QUO: divide, token.REM: modulo}
	builtins  = map[string]opcode{"len": length, "text": text, "sqrt": root}
)

// A compiler translates one function. Register 0 has its closure, and its parameters follow.
type compiler struct {
	*program
	*function
	globals  map[string]*function
	outer    *compiler
	locals   map[string]int
	shared   map[string]bool // with inner functions, and so kept in a cell
	captures []string
	top      int
}

// compile trusts the script beyond its syntax, and panics on what it does not know.
func compile(source string) (*program, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package script;"+source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	top := &compiler{program: new(program), globals: map[string]*function{}}
	for _, decl := range file.Decls {
		top.globals[decl.(*ast.FuncDecl).Name.Name] = top.newFunction()
	}
	for _, decl := range file.Decls {
		decl := decl.(*ast.FuncDecl)
		top.translate(top.globals[decl.Name.Name], decl.Type, decl.Body)
	}
	top.main = top.number(top.globals["main"])
	return top.program, nil
}

func (c *compiler) newFunction() *function {
	c.functions = append(c.functions, new(function))
	return c.functions[len(c.functions)-1]
}

func (c *compiler) translate(f *function, signature *ast.FuncType, body *ast.BlockStmt) *compiler {
	inner := &compiler{program: c.program, function: f, globals: c.globals, outer: c, locals: map[string]int{}, shared: map[string]bool{}, top: 1}
	for n := range ast.Preorder(body) {
		if lit, ok := n.(*ast.FuncLit); ok {
			for used := range ast.Preorder(lit.Body) {
				if id, ok := used.(*ast.Ident); ok {
					inner.shared[id.Name] = true
				}
			}
		}
	}
	for _, parameter := range signature.Params.List {
		inner.declare(parameter.Type.(*ast.Ident).Name, inner.register())
	}
	inner.statement(body)
	inner.emit(leave, 0, 0, 0)
	f.cells = len(inner.captures)
	return inner
}

func (c *compiler) number(value literal) int {
	if !slices.Contains(c.constants, value) {
		c.constants = append(c.constants, value)
	}
	return slices.Index(c.constants, value)
}

func (c *compiler) emit(op opcode, a, b, third int) int {
	c.code = append(c.code, instruction{op, uint16(a), uint16(b), uint16(third)})
	return len(c.code) - 1
}

func (c *compiler) register() int {
	c.top++
	c.registers = max(c.registers, c.top)
	return c.top - 1
}

func (c *compiler) declare(name string, register int) {
	if c.locals[name] = register; c.shared[name] {
		c.emit(newCell, register, register, 0)
	}
}

func (c *compiler) statement(s ast.Stmt) {
	top := c.top
	switch s := s.(type) {
	case nil:
	case *ast.BlockStmt:
		for _, each := range s.List {
			c.statement(each)
		}
	case *ast.ExprStmt:
		c.operand(s.X)
	case *ast.ReturnStmt:
		c.emit(leave, c.operand(s.Results[0]), 0, 0)
	case *ast.IncDecStmt:
		c.assign(s.X, &ast.BinaryExpr{X: s.X, Op: token.ADD + s.Tok - token.INC, Y: &ast.BasicLit{Kind: token.INT, Value: "1"}})
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN {
			c.assign(s.Lhs[0], s.Rhs[0])
			break
		}
		for i, name := range s.Lhs {
			register := c.register()
			c.evaluate(s.Rhs[i], register)
			c.declare(name.(*ast.Ident).Name, register)
		}
		return
	case *ast.IfStmt:
		skip := c.condition(s.Cond)
		c.statement(s.Body)
		if s.Else != nil {
			end := c.emit(jump, 0, 0, 0)
			c.code[skip].c, skip = uint16(len(c.code)), end
			c.statement(s.Else)
		}
		c.code[skip].c = uint16(len(c.code))
	case *ast.ForStmt:
		c.statement(s.Init)
		start := len(c.code)
		exit := c.condition(s.Cond)
		c.statement(s.Body)
		c.statement(s.Post)
		c.emit(jump, 0, 0, start)
		c.code[exit].c = uint16(len(c.code))
	default:
		panic(fmt.Sprintf("the language has no %T", s))
	}
	c.top = top
}

func (c *compiler) condition(e ast.Expr) (branch int) {
	defer func(top int) { c.top = top }(c.top)
	test := e.(*ast.BinaryExpr)
	return c.emit(map[token.Token]opcode{token.LSS: unlessLess, token.EQL: unlessEqual}[test.Op], c.operand(test.X), c.operand(test.Y), 0)
}

// element splits t[k] or t.k.
func element(e ast.Expr) (table, key ast.Expr) {
	if field, ok := e.(*ast.SelectorExpr); ok {
		return field.X, &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(field.Sel.Name)}
	}
	return e.(*ast.IndexExpr).X, e.(*ast.IndexExpr).Index
}

func (c *compiler) assign(target, value ast.Expr) {
	name, ok := target.(*ast.Ident)
	switch {
	case !ok:
		table, key := element(target)
		c.emit(set, c.operand(table), c.operand(key), c.operand(value))
	case c.isPlain(name.Name):
		c.evaluate(value, c.locals[name.Name])
	default:
		c.emit(setCell, c.cell(name.Name), c.operand(value), 0)
	}
}

func (c *compiler) isPlain(name string) bool { return c.locals[name] != 0 && !c.shared[name] }

// cell returns a register with the cell of a shared variable.
func (c *compiler) cell(name string) int {
	if register := c.locals[name]; register != 0 {
		return register
	}
	if !slices.Contains(c.captures, name) {
		c.captures = append(c.captures, name)
	}
	register := c.register()
	c.emit(captured, register, slices.Index(c.captures, name), 0)
	return register
}

func (c *compiler) operand(e ast.Expr) int {
	if name, ok := e.(*ast.Ident); ok && c.isPlain(name.Name) {
		return c.locals[name.Name]
	}
	register := c.register()
	c.evaluate(e, register)
	return register
}

func (c *compiler) evaluate(e ast.Expr, to int) {
	defer func(top int) { c.top = top }(c.top)
	switch e := e.(type) {
	case *ast.ParenExpr:
		c.evaluate(e.X, to)
	case *ast.BasicLit:
		var value literal
		if value, _ = strconv.Unquote(e.Value); e.Kind != token.STRING {
			value, _ = strconv.ParseFloat(e.Value, 64)
		}
		c.emit(constant, to, c.number(value), 0)
	case *ast.Ident:
		switch {
		case e.Name == "nil":
			c.emit(constant, to, c.number(nil), 0)
		case c.globals[e.Name] != nil:
			c.emit(constant, to, c.number(c.globals[e.Name]), 0)
		case c.isPlain(e.Name):
			c.emit(move, to, c.locals[e.Name], 0)
		default:
			c.emit(getCell, to, c.cell(e.Name), 0)
		}
	case *ast.BinaryExpr:
		c.emit(operators[e.Op], to, c.operand(e.X), c.operand(e.Y))
	case *ast.CompositeLit:
		c.emit(newTable, to, 0, 0)
	case *ast.FuncLit:
		f := c.newFunction()
		names, first := c.translate(f, e.Type, e.Body).captures, c.top
		for _, name := range names {
			register := c.register()
			c.emit(move, register, c.cell(name), 0)
			c.top = register + 1
		}
		c.emit(closure, to, slices.Index(c.functions, f), first)
	case *ast.CallExpr:
		if name, ok := e.Fun.(*ast.Ident); ok && builtins[name.Name] != 0 {
			c.emit(builtins[name.Name], to, c.operand(e.Args[0]), 0)
			return
		}
		base := c.top
		for _, part := range append([]ast.Expr{e.Fun}, e.Args...) {
			c.evaluate(part, c.register())
		}
		c.emit(call, base, to, 0)
	default:
		table, key := element(e)
		c.emit(get, to, c.operand(table), c.operand(key))
	}
}
