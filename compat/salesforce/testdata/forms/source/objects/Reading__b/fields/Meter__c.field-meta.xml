<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Meter__c</fullName>
    <label>Meter</label>
    <length>12</length>
    <type>Text</type>
</CustomField>
