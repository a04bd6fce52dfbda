package apiserver

import "github.com/crdpatch/crdpatch/internal/schema"

// These have moved to package schema. The file goes once their callers have followed.
type (
	Schema     = schema.Schema
	Rule       = schema.Rule
	Constraint = schema.Constraint
	Kinds      = schema.Kinds
	Visit      = schema.Visit
)

const (
	Boolean  = schema.Boolean
	Integer  = schema.Integer
	Fraction = schema.Fraction
	String   = schema.String
	Object   = schema.Object
	List     = schema.List
	Number   = schema.Number
	AnyKind  = schema.AnyKind
)

var (
	ReadSchema = schema.Read
	Anything   = schema.Anything
	KindOf     = schema.KindOf
	ValueOf    = schema.ValueOf
	NumberOf   = schema.NumberOf
	SizeOf     = schema.SizeOf
	FloatOf    = schema.FloatOf
	Spell      = schema.Spell
	Mentions   = schema.Mentions
)
