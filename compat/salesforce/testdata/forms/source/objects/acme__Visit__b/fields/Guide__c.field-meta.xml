<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Guide__c</fullName>
    <label>Guide</label>
    <referenceTo>Guide__c</referenceTo>
    <type>Lookup</type>
</CustomField>
