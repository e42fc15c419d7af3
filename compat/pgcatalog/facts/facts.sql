-- Writes the files beside it, when run here on PostgreSQL 17 with psql -Xf.
\copy (SELECT typname, typbyval, typalign, typstorage, typcollation, typelem, typsubscript, typinput, typoutput, typreceive, typsend, typmodin, typmodout, typanalyze FROM pg_type WHERE oid < 10000 AND typtype IN ('b', 'p') AND typname !~ '^_' ORDER BY 1) TO types.txt (DELIMITER ' ')
\copy (SELECT c.oid, opcname, opcmethod, opcintype, opcdefault, opckeytype, opcfamily, opfname FROM pg_opclass c JOIN pg_opfamily f ON f.oid = opcfamily ORDER BY 3, 2) TO operator_classes.txt (DELIMITER ' ')
