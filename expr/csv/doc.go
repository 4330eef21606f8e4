// Package csv reads CSV as Spark does with the univocity library.
package csv
