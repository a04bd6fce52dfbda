package sample

import (
	"github.com/crdpatch/crdpatch/internal/sample/texts"
)

// Effort is counted in values looked at, so that a search ends alike on every machine.
const (
	// Without coming nearer, a task may look at its largest draft taskLooks times, and at taskEffort more values.
	taskLooks, taskEffort = 30, 5000
	// vitalEffort takes the place of taskEffort on a second try for a field, or for a rule's first cases.
	vitalEffort = 60_000
	// defaultMaxWork is far more than any real CRD that has been tried needs.
	defaultMaxWork = 30_000_000
	// maxRuleWork is what the variants of one rule may take, from one case that is found to the next.
	maxRuleWork = 800_000
	// lettersPerValue is how much of a string counts as one more value.
	lettersPerValue = 100
	// stepsPerValue is how many operations of a rule count as one value.
	stepsPerValue = 30
	// confirmEffort is the cost of each value that is put to the server's validators.
	confirmEffort = 10
	// ruleWork is what a rule adds to the work each time that the server's validators run it.
	ruleWork = 12
	// lettersPerRead is about how much of a rule's text it takes to read one field.
	lettersPerRead = 12
	// entriesPerEffort is how many entries or letters of a value a rule reads for one effort.
	entriesPerEffort = 12
)

// These bound how widely the search branches.
const (
	// editsPerStep is how many edits of one step are followed up, and editsPerStrategy how many of one alternative.
	editsPerStep, editsPerStrategy = 3, 12
	// repairsPerTurn is how many of a draft's broken constraints are worked on at once.
	repairsPerTurn = 3
	// maxConfirmations is how many solutions the server's validators may reject before a task ends.
	maxConfirmations = 3
	// maxExamples is how many of the user's values, or objects, are started from.
	maxExamples = 3
	// maxFlaws is the most that a candidate may weigh in other constraints that it breaks.
	maxFlaws = 3
	// variationDepth is how far below a list or an object it is varied, and spareVariants how many variants may be of no use.
	variationDepth, spareVariants = 3, 36
	// maxWords is how many of a rule's constants are put into a string.
	maxWords = 24
	// variableLength is a length at which a pattern's strings are likely to have room for variants.
	variableLength = 12
	// maxOptions bounds the cases for one enum or junctor.
	maxOptions = 64
	// maxWasted is the work that steering may spend in vain on the variants of one rule, and maxExplored how many values may be edited in vain.
	maxWasted, maxExplored = 40_000, 100
	// maxRounds bounds the varied objects that are made of one full one.
	maxRounds = 12
	// longList is how many items a list of scalars has in one varied object.
	longList = 6
	// maxRichValues is how many values a varied object may have before its lists and maps stop growing.
	maxRichValues  = 6000
	maxShrinkSteps = 150
)

// These bound the values that are made to pass a limit.
const (
	// maxWeight is the most values that one object may have.
	maxWeight           = 50_000
	defaultMaxCaseBytes = 1 << 20
	maxLength           = texts.MaxLength
	maxEntries          = 5000
	// maxHintedEntries is for a number in a rule, which may not be a size at all.
	maxHintedEntries = maxEntries / 12
)
