// Package mutation measures how much the generated test suites notice. It has only tests, which `make mutation` runs.
//
// A mutant is a CRD with one operator, bound or constant changed: size() <= 8 becomes size() < 8, or an enum
// loses a value. A suite notices a mutant if one of its cases passes on the CRD and fails on the mutant.
// Mutants are made from the text of rules and keywords, so they share nothing with the search that makes the cases.
package mutation
