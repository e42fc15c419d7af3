<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>acme__Site__c</fullName>
    <businessStatus>Active</businessStatus>
    <label>Site</label>
    <referenceTo>acme__Site__c</referenceTo>
    <type>Lookup</type>
</CustomField>
