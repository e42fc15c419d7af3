<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Taken_At__c</fullName>
    <label>Taken At</label>
    <type>DateTime</type>
</CustomField>
