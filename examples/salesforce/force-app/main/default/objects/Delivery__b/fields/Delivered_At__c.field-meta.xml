<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Delivered_At__c</fullName>
    <label>Delivered At</label>
    <required>true</required>
    <type>DateTime</type>
</CustomField>
