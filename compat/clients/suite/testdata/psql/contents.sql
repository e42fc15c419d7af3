-- What a dump holds only by implication, and a restore must bring back.
SET cairn.rules = off;
SELECT object_name, kind, status, category FROM cairn.objects ORDER BY 1;
SELECT index_name, object_name, scope, refresh FROM cairn.indexes ORDER BY 1;
TABLE score_by_account ORDER BY 1;
TABLE high_score ORDER BY 1;
TABLE menu_by_type;
TABLE newest_first;
TABLE space.individual__dlm ORDER BY 1;
TABLE space.visits__dlm;
TABLE space.by_email__dlm;
TABLE billing.debtor;
SELECT id__c FROM space.visit__dll WHERE visitor__c = 'c' ORDER BY 1;
TABLE first_replies;
SELECT case__c, case__r.subject FROM reply__b ORDER BY 1;
TABLE FieldHistoryArchive;
