// Package sparkbuffer reads and writes the serialized buffers of Spark's aggregate functions (the subclasses of
// TypedImperativeAggregate). The bytes must be exactly Spark's, because either engine may write a buffer that the
// other one merges.
//
// Throughout the package, a "value" is a byte slice that holds one non-null value as it lies in an UnsafeRow.
// AppendValue makes one from a vector, and SetValue stores one in a vector. CollectCodec and CountsCodec are the two
// buffer formats that several functions share. HashCode and HashOrder imitate the Scala collections in which
// Spark holds the values, since their iteration order shows in results.
//
// The decoders trust their input, which comes from Spark or from the engine, and never from a user.
package sparkbuffer
