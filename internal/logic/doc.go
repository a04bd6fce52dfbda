// Package logic proves things about schemas and CEL rules. It errs one way only: what it cannot prove may still be true.
//
// Keywords are reasoned about as sets. [Values] are all that a field can hold, and [Values.Meet] shows that each of
// them passes other keywords: the values of {type: integer, enum: [1, 2]} meet {maximum: 5}.
//
// Rules are reasoned about by contradiction. To show that `!has(self.a) || self.a < 10` cannot be false, a [Prover]
// claims that it is, and takes the claim apart: a is there, and is not below 10. The keyword {maximum: 5} contradicts that.
// Where a claim can hold in several ways, each is a branch, and each must be contradicted.
//
// Both use one interval for numbers and sizes, which follows the server's arithmetic. Both count their work, and
// give up at a bound.
package logic
