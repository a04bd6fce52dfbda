package compat

var schemaRows = []row{}
