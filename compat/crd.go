package compat

var crdRows = []row{}
